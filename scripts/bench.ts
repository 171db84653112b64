/** `npm run bench -- [FILTER...] [--only NAME] [--quick] [--profile] [--time FACTOR] [--write]`: see docs/benchmarks.md. */
import "../test/bench/harness/main.js";
