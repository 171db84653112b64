/** The two collections that stand in for `Set` and `Map`, against the real ones. */
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Turnover } from "../../runtime/protocol/turnover.js";
import { Roster } from "../../runtime/server/roster.js";

const steps = fc.array(fc.tuple(fc.boolean(), fc.nat(12)), { maxLength: 600, size: "max" });
const seeded = { seed: 20270102, numRuns: 60 };

test("a roster keeps its members as a set does", () => {
  const agree = (changes) => {
    const [roster, model, places] = [new Roster(), new Set(), new Map()];
    for (const [adds, member] of changes) {
      if (!adds) assert.is(places.get(member)?.leave() ?? false, model.delete(member));
      else if (!model.has(member)) places.set(member, model.add(member) && roster.add(member));
      assert.equal([roster.size, roster.map((each) => each)], [model.size, [...model]]);
    }
  };
  fc.assert(fc.property(steps, agree), seeded);
});

test("a visit of a roster skips those that leave, and those that join, while it lasts", () => {
  const roster = new Roster();
  const places = ["a", "b", "c"].map((member) => roster.add(member));
  const visited = roster.map((member) => {
    places[0].leave();
    places[1].leave();
    roster.add("late");
    return member;
  });
  assert.equal(visited, ["a", "c"]);
});

test("a turnover keeps its entries as a map does, through its renewals", () => {
  const agree = (changes) => {
    const [turnover, model] = [new Turnover(), new Map()];
    for (const [index, [sets, key]] of changes.entries()) {
      if (sets) for (const map of [turnover, model]) map.set(key, { index });
      else assert.equal(turnover.take(key), [model.get(key), model.delete(key)][0]);
      assert.equal([turnover.keys(), turnover.values()], [[...model.keys()], [...model.values()]]);
    }
  };
  fc.assert(fc.property(steps, agree), seeded);
});

test.run();
