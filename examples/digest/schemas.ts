import { z } from "zod";

export const Folder = z.string().describe("A folder of .eml files");

export const Summary = z.object({
  summary: z.string().describe("One sentence"),
  urgency: z.enum(["low", "high"]),
  action: z.string().optional().describe("What the reader has to do, if anything"),
});

export const Digest = z.object({ headline: z.string(), todo: z.array(z.string()).max(20) });
