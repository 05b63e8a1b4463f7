// Loaded into every process of an example, so that none can reach a real service or start a download.
import { Socket } from "node:net";

const { connect } = Socket.prototype;

Socket.prototype.connect = function (...args) {
  const [first, second] = args.flat();
  const host = first?.host ?? (typeof second === "string" ? second : "localhost");
  if (!["localhost", "127.0.0.1"].includes(host)) throw new Error(`An example called ${host}`);
  return connect.apply(this, args);
};
