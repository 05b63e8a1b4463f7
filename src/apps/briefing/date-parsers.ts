import type { Chrono } from "chrono-node";

/** Common words that tell apart the languages whose dates can be read. */
const WORDS = {
  en: "the and please your you with for this that will",
  de: "der die das und bitte nicht bis wir sie ist für",
  fr: "le les et vous votre pour nous est avant merci",
  es: "el los las por para su usted antes gracias que",
  it: "il di che per entro della grazie sono gli",
  nl: "het een van wij uw voor niet graag uiterlijk",
  pt: "os não você até seu sua obrigado uma com",
  sv: "och att är för senast tack vi inte på",
};

const LOADERS = {
  de: () => import("chrono-node/de"),
  fr: () => import("chrono-node/fr"),
  es: () => import("chrono-node/es"),
  it: () => import("chrono-node/it"),
  nl: () => import("chrono-node/nl"),
  pt: () => import("chrono-node/pt"),
  sv: () => import("chrono-node/sv"),
  ru: () => import("chrono-node/ru"),
  uk: () => import("chrono-node/uk"),
  ja: () => import("chrono-node/ja"),
  zh: () => import("chrono-node/zh"),
};

export type DateLanguage = "en" | keyof typeof LOADERS;

/** Warier than the guess for a deadline's words, which would take "1/9 3:00 AM" for German. */
export function languageOf(text: string): DateLanguage {
  const sample = text.slice(0, 2000).toLowerCase();
  const mostly = (script: RegExp) => (sample.match(script)?.length ?? 0) > sample.length / 5;

  if (mostly(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu)) {
    return /\p{sc=Hiragana}/u.test(sample) ? "ja" : "zh";
  }
  if (mostly(/\p{sc=Cyrillic}/gu)) return /[іїєґ]/.test(sample) ? "uk" : "ru";

  const words = new Set(sample.match(/\p{L}+/gu));
  const scores = Object.entries(WORDS).map(([language, common]) => ({
    language: language as DateLanguage,
    score: common.split(" ").filter((word) => words.has(word)).length,
  }));
  const best = scores.reduce((a, b) => (b.score > a.score ? b : a));
  return best.score >= 2 ? best.language : "en";
}

/** In English, `dayFirst` decides how 1/3/2027 is read. Other languages have one order. */
export async function dateParser(language: DateLanguage, dayFirst: boolean): Promise<Chrono> {
  if (language !== "en") return (await LOADERS[language]()).casual as Chrono;

  const { casual, GB } = await import("chrono-node/en");
  return dayFirst ? GB : casual;
}
