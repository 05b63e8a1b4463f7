export { resolveRef } from "../../schema/constraints.js";
