import type { ConnectOptions } from "../../runtime/connect.js";

/** Declares what hosts usually do, since some servers list more tools then, and turns down any question. */
export const USUAL_CLIENT: ConnectOptions = {
  roots: [],
  onElicit: () => ({ action: "cancel" }),
  onSample() {
    throw new Error("This client has no model");
  },
};
