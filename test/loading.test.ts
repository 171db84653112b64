/** What each entry point of the built package loads. */
import { readFileSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { builtPackage, bundle } from "./support/built.js";

const folder = await builtPackage();

/** All the code that these entry points can load, by dynamic imports too. A comment names each module. */
const loadedBy = (...entries) =>
  bundle(folder, entries.map((name, index) => `export * as e${index} from "mcpwright${name.slice(1)}";`).join(""), {
    platform: "node",
    treeShaking: false,
    ignoreAnnotations: true,
  });

const AUTH_MODULE = /^\s*\/\/ .*(runtime\/addons\/auth\/|node_modules\/(jose|oauth4webapi)\/).*/m;
const CORE = /(?<=^\s*\/\/ .*runtime\/shared\/)(server|client)(?=\.js)/gm;

test("no other entry point can load any of mcpwright/auth", async () => {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const others = Object.keys(exports).filter((name) => !/\*|\.json$|\/auth$/.test(name));
  assert.is(AUTH_MODULE.exec(await loadedBy(...others)), null);
  assert.match(await loadedBy("./auth"), AUTH_MODULE);
});

test("an add-on loads neither core, and neither core loads the other", async () => {
  const coresOf = async (...entries) => [...new Set((await loadedBy(...entries)).match(CORE))];
  assert.equal(await coresOf("./auth", "./redis", "./apps", "./otel"), []);
  assert.equal(await coresOf("./server", "./stdio", "./http", "./node"), ["server"]);
  assert.equal(await coresOf("./client", "./stdio"), ["client"]);
});

test("each side loads the checks of what it receives, and not the other side's", async () => {
  const checksOf = async (...entries) => {
    const code = await loadedBy(...entries);
    return ["CallToolRequest", "ProgressNotification"].filter((name) => code.includes(`function check${name}(`));
  };
  assert.equal(await checksOf("./server", "./stdio", "./http", "./node"), ["CallToolRequest"]);
  assert.equal(await checksOf("./client", "./stdio"), ["ProgressNotification"]);
});

test("only mcpwright/translate loads the shapes that no method sends", async () => {
  const unsent = /\bServerNotification: \(\) =>/;
  assert.not.match(await loadedBy("./server", "./client"), unsent);
  assert.match(await loadedBy("./translate"), unsent);
});

test("in a browser bundle, an entry with a command says that it needs Node", async () => {
  const code = await bundle(folder, 'export * from "mcpwright/client";');
  assert.not.match(code, /"node:|cross-spawn/);
  const { connect } = await import(`data:text/javascript;base64,${Buffer.from(code).toString("base64")}`);
  assert.match(await connect({ command: "node" }).catch(String), "needs Node");
});

for (const conditions of [["browser"], ["workerd", "worker"]]) {
  test(`mcpwright/auth bundles for ${conditions[0]}, where the parts that need Node say so`, async () => {
    const code = await bundle(folder, 'export * from "mcpwright/auth";', { conditions, platform: "neutral" });
    const { credentialFile, resourceServer } = await import(
      `data:text/javascript;base64,${Buffer.from(code).toString("base64")}`
    );
    assert.throws(() => credentialFile("a.json"), /credentialFile needs Node/);
    const resource = "https://notes.example.test";
    const auth = resourceServer({ resource, issuer: resource, verify: () => ({ aud: `${resource}/`, sub: "ann" }) });
    assert.is((await auth.authenticate({ header: () => "Bearer t" })).principal, `${resource}#ann`);
  });
}

test.run();
