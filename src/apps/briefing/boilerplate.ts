/** Template text wherever it stands. */
const TEMPLATE = [
  /\b(?:view|read|open) (?:this|it|in|online)\b.{0,30}\b(?:browser|web ?page)|trouble viewing/i,
  /^\[? ?external(?: email| sender)? ?\]?$|\be-?mail originated (?:from )?outside/i,
  /\b(?:e-?mail|mail|message|notification) (?:was|has been|is) (?:\w+ )?(?:automatically|auto-?generated)/i,
  /\bthis is an automat(?:ed|ic) (?:e-?mail|message|notification)|\b(?:do not|don't) reply (?:directly )?to this|\bis not monitored/i,
  /^sent from my \w+|^get outlook for/i,
];

/** Template text only in the lower part of a mail. */
const FOOTER = [
  /\bunsubscribe\b|\bopt[- ]out\b|\b(?:manage|update|change) (?:your )?(?:\w+ )?preferences/i,
  /\b(?:abmelden|abbestellen|désabonner|désinscrire|darse de baja)\b/i,
  /\byou(?: are|'re| have)? receiv(?:ed|ing) this\b|\bview this discussion on\b/i,
  /\bintended (?:only |solely )?(?:recipient|for the)|\bconfidential (?:and|or|and\/or) (?:legally )?privileged|\bdisclaimer\b/i,
  /\ball rights reserved|©|\bregistered (?:in|office)\b|\bprivacy (?:policy|notice) ?[|·•]|\bbefore printing\b/i,
  /\bfollow us\b|(?:\b(?:facebook|twitter|linkedin|instagram|youtube|mastodon)\b.{0,20}){2}/i,
];

const SIGN_OFF =
  /^(?:--|(?:(?:kind|best|warm) )?regards|sincerely|best(?: wishes)?|cheers|mit freundlichen grüßen|cordialement)[,.]?$/im;

const CONTACT =
  /^(?:[\p{L}/ .-]{1,45}: ?)?(?:\+?[\d(][\d ().-]{6,}|\S+@\S+|(?:https?:\/\/|www\.)\S+)$/u;

/** When in doubt it stays: these mark a date, a sum or something asked of the reader. */
const MATTERS =
  /\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|tomorrow|deadline|due|expires?|action required|p\.?s\b)|\d:\d\d|\d[/-]\d\d?[/-]\d|\b\d\d?(?:st|nd|rd|th)? (?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* \d\d?\b|\bwithin \d|[$€£] ?\d|\d ?[%€]|\b(?:can|could|would) you\b/i;

const MAX_TEMPLATE_LENGTH = 240;
const MAX_FOOTER_LENGTH = 900;

/** Removes banners, legal text, footers and contact details, by whole paragraphs and lines. */
export function dropBoilerplate(body: string): string {
  const paragraphs = body.split(/\n{2,}/);
  const isTemplate = (text: string) =>
    text.length <= MAX_TEMPLATE_LENGTH && TEMPLATE.some((pattern) => pattern.test(text));
  const isFooter = (text: string) =>
    text.length <= MAX_FOOTER_LENGTH && FOOTER.some((pattern) => pattern.test(text));

  let signedOff = false;
  const kept = paragraphs.flatMap((paragraph, index) => {
    const text = paragraph.replaceAll("\n", " ").trim();
    const low = signedOff || index >= Math.max(1, Math.min(paragraphs.length / 2, 6));
    signedOff ||= SIGN_OFF.test(paragraph);

    if ((isTemplate(text) || (low && isFooter(text))) && !MATTERS.test(text)) return [];
    if (!signedOff) return paragraph;

    const lines = paragraph.split("\n").filter((line) => !CONTACT.test(line) || MATTERS.test(line));
    return lines.join("\n") || [];
  });

  return kept.join("\n\n").trim() || body;
}
