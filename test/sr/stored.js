// Records a run of fixtures/stored.sr. The interpreter's own wording and steps are part of the keys
// in it. A released fixture is never made again; add one with: node test/sr/stored.js FILE
import { writeFileSync } from "node:fs";
import { createEngine, load } from "surety";
import { scripted } from "surety/testing";

const model = scripted({
  sort: [{ topic: "billing" }],
  lead: [
    new Error("The model is away"),
    scripted.call("read_file", { path: "test/crew/fixtures/brief.txt" }),
    scripted.call("helper", { request: "Look it up" }),
    "Hm",
    "Refund it",
  ],
  desk: [scripted.call("transfer_to_expert", {})],
  expert: ["I do"],
  "*": () => "Yes",
});

const engine = createEngine({ model });
const program = await load("test/sr/fixtures/stored.sr");
const { id } = await engine.run(program, "Charged twice, a@example.com", { id: "stored" });
writeFileSync(process.argv[2], await engine.export(id));
