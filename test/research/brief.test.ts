import { Brief, research } from "surety/apps";
import { expect, test } from "vitest";
import { validateBrief } from "#internal/apps/research/brief.js";
import { judgeByCode } from "#internal/apps/research/check/judge.js";

test("a brief has the specified defaults", () => {
  expect(Brief.parse({ topic: "Heat pumps" })).toMatchObject({
    content_type: "article",
    target_length: 2000,
    tone_style: "professional",
    research_depth: "standard",
    min_sources: 8,
    min_quality_score: 0.8,
    max_budget: 5,
    max_time: 1200,
    citation_style: "APA",
  });
  const sourcesAt = (research_depth) => Brief.parse({ topic: "x", research_depth }).min_sources;
  expect(["light", "deep"].map(sourcesAt)).toEqual([3, 15]);
});

test.each([
  [{ target_length: 100 }, "target_length must be at least 500, but is 100"],
  [{ max_budget: 51 }, "max_budget must be at most 50, but is 51"],
  [{ max_budget: "1,50" }, 'max_budget must be a number, but is "1,50"'],
  [{ topic: " " }, 'topic must not be empty, but is " "'],
  [{ topic: undefined }, "topic is required, but missing"],
  [
    { research_depth: "full" },
    'research_depth must be one of light, standard, deep, but is "full"',
  ],
  [{ keywords: Array(21).fill("a") }, "keywords must have at most 20 items, but is a list"],
  [{ docs: ["/"] }, expect.stringContaining("docs is not a field of a brief")],
])("%j is refused by field, rule and value", (fields, message) => {
  expect(validateBrief({ topic: "Heat pumps", ...fields }).details).toMatchObject([{ message }]);
});

test("a brief as people type it is the same brief", () => {
  const typed = {
    Topic: "Heat pumps",
    "Content Type": "Blog Post",
    targetLength: "1,200",
    tone: "Casual",
    max_budget: "$2",
    keywords: "cop, frost,",
    citation_style: "chicago",
    key_points: null,
  };
  const clean = {
    topic: "Heat pumps",
    content_type: "blog_post",
    target_length: 1200,
    tone_style: "casual",
    max_budget: 2,
    keywords: ["cop", "frost"],
    citation_style: "Chicago",
  };
  expect(validateBrief(typed)).toMatchObject({ brief: Brief.parse(clean), warnings: [] });
});

test.each([
  [{ topic: "AI" }, "vague"],
  [{ max_budget: 0.5, target_length: 3000 }, "$0.50"],
  [{ research_depth: "deep", max_time: 300 }, "deep research"],
  [{ tone_style: "casual", preferred_sources: ["academic"] }, "casual"],
  [{ min_sources: 50, target_length: 1000 }, "too many"],
])("%j gets a warning", (fields, word) => {
  expect(validateBrief({ topic: "Heat pumps", ...fields }).warnings).toEqual([
    expect.stringContaining(word),
  ]);
});

test("options that cannot work are refused at once", () => {
  expect(() => research({ sources: ["bing"] })).toThrow('There is no source "bing"');
  expect(() => research({ sources: ["docs"] })).toThrow("needs a folder");
  expect(() => research({ feeds: ["file:///feed.xml"] })).toThrow("not an http");
});

test.each([
  ["The plant made 1200 pumps.", "The plant made 1,200 pumps in all.", undefined],
  ["The plant made four pumps.", "The plant made 4 pumps in all.", undefined],
  ["The plant made 120 pumps.", "The plant made 1,200 pumps in all.", "wrong"],
  ["The plant made 3 billion pumps.", "The plant made 3 million pumps.", "wrong"],
  ["The plant cools to 5 degrees.", "The plant cools to -5 degrees.", "wrong"],
  ["The plant ran in 1969-1974.", "The plant ran from 1969 to 1974.", undefined],
  ["The plant made 3.5 pumps.", "The plant made 3-5 pumps.", "wrong"],
  ["The plant is in Norway.", "The plant is in Sweden.", "doubtful"],
  ["The plant is safe.", "Nobody says that the plant is safe.", undefined],
  ["The plant is safe.", "It was tested. The plant is safe.", "supported"],
])("code on %j, given %j: %s", (text, passage, verdict) => {
  expect(judgeByCode({ text, passage })?.verdict).toBe(verdict);
});
