import { resolve } from "node:path";
import type { ReviewTarget } from "../../accuracy/index.js";
import type { Engine } from "../../api.js";
import { messageOf } from "../../kit.js";
import { loadSchema, splitReference } from "../input/schema-file.js";
import { loadModule } from "../input/target.js";
import { isModulePath } from "../input/user-module.js";
import { say } from "../output/print.js";
import { latestOf, type Meta } from "../run/job.js";

/** The module that a command's batch was made of, for the checks in it that are code. */
export async function targetOf(engine: Engine, id: string): Promise<ReviewTarget | undefined> {
  const { folder = "", options } = Object((await latestOf(engine, id)).meta) as Partial<Meta>;
  const { batch, schema = "", target = "" } = Object(options);
  if (!batch) return undefined;
  try {
    if (isModulePath(target)) return (await loadModule(resolve(folder, target))).runnable;
    if (!isModulePath(splitReference(schema).path)) return undefined;
    return { output: await loadSchema(resolve(folder, schema)) };
  } catch (error) {
    // The rows may be reviewed far from the code.
    say(`Checks that are code will not run on corrections. ${messageOf(error)}`, "yellow");
    return undefined;
  }
}
