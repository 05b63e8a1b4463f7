// surety run examples/research/own-worker.ts --input topic="heat pump noise" --input min_sources=1

import { type ResearchWorker, research } from "surety/apps";

const TICKETS = [
  {
    title: "Ticket 41: heat pump noise at night",
    url: "https://helpdesk.example.com/41",
    text: "The heat pump hummed through the bedroom wall. Rubber feet under the unit ended the noise.",
  },
];

/** Stands for a search of your own system. Its I/O goes in a step, so that a resume skips it. */
const helpdesk: ResearchWorker = {
  id: "helpdesk_search",
  phase: "research",
  run: async (ctx, { data }) => ({ sources: await ctx.step("search", data, () => TICKETS) }),
};

export default research({ sources: [], workers: [helpdesk] });
