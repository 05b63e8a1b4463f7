// What the server and the command line use. `surety/apps` exports less.

export { type BriefingOptions, briefing } from "./briefing.js";
export { briefingHtml } from "./render/html.js";
export { BriefingInput, BriefingOutput } from "./schemas.js";
