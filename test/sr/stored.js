// Records a run of fixtures/stored.sr.
// A released fixture is never made again; add one with: node test/sr/stored.js PREFIX
import { writeFileSync } from "node:fs";
import { createEngine, load } from "surety";
import { scripted } from "surety/testing";

const read = scripted.call("read_file", { path: "test/crew/fixtures/brief.txt" });

const model = scripted({
  sort: [{ topic: "billing" }],
  lead: [
    new Error("The model is away"),
    read,
    scripted.call("helper", { request: "Look it up" }),
    "Hm",
    "Refund it",
  ],
  desk: [read, scripted.call("transfer_to_expert", {})],
  expert: ["I do"],
  "*": () => "Yes",
});

const engine = createEngine({ model });
const program = await load("test/sr/fixtures/stored.sr");
const message = "Charged twice, a@example.com";
const { id, questions } = await engine.run(program, message, { id: "stored" });
await engine.answer(id, questions[0].id, true);
await engine.resume(id);
writeFileSync(`${process.argv[2]}-${id}.jsonl`, await engine.export(id));
