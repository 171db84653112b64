// The generator copies this module into generated/, for the builders of all revisions. So it imports nothing.

/** The key of a hidden record: the defaults that `new` has filled in, less those that a step has set since. */
export const DEFAULTED = /* @__PURE__ */ Symbol.for("mcpwright.defaulted");

/**
 * Makes the function that gives a plain object its `with*` methods. `steps` maps each method to the member it sets,
 * or to its code. The methods are not enumerable and the prototype stays Object's, so the value equals its own
 * parsed JSON.
 */
export function builder<Value extends object, Built>(
  steps: Record<string, keyof Value | ((this: Built, ...args: never[]) => Built)>,
  defaults?: Partial<Value>,
): (value: Value) => Built {
  // V8 defines a getter faster than a value, but gives up on the layout of objects that look alike and differ in their
  // getters. A constructor for each type keeps the layouts apart.
  function Plain() {}
  Plain.prototype = Object.prototype;
  const copyOf = (value: Value): Value => Object.assign(new (Plain as unknown as new () => object)(), value);

  const setter = (member: keyof Value) =>
    function step(this: Value & { [DEFAULTED]?: object }, next: Value[keyof Value]): Built {
      const copy = copyOf(this);
      if (next === undefined) delete copy[member];
      else copy[member] = next;
      return finish(copy, defaults && { ...this[DEFAULTED], [member]: undefined });
    };
  const methods = Object.entries(steps).map(([name, step]) => {
    const method = typeof step === "function" ? step : setter(step);
    return { name, descriptor: { get: () => method } };
  });
  function finish(value: Value, defaulted: object | undefined): Built {
    if (defaulted) Object.defineProperty(value, DEFAULTED, { value: defaulted });
    for (const { name, descriptor } of methods) Object.defineProperty(value, name, descriptor);
    return value as unknown as Built;
  }
  return (value) => finish(copyOf(value), defaults);
}
