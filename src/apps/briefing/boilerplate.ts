/** Sentences that are template text wherever they stand. */
const TEMPLATE = [
  /\b(?:view|read) (?:this|it|in|online)\b.{0,30}\b(?:browser|web ?page)|trouble viewing/i,
  /^open (?:this e-?mail )?in (?:\w+ )?browser|^click here\W*$/i,
  /^\[? ?external(?: email| sender)? ?\]?$|\be-?mail originated (?:from )?outside/i,
  /^do not (?:click|open)\b.{0,20}\b(?:links|attachments)/i,
  /\b(?:mail|email|message|notification) (?:was|has been|is) (?:automatically |auto-?)(?:generated|created|sent)/i,
  /\b(?:mail|email|message|notification) (?:was|has been|is) (?:generated|created|sent) automatically/i,
  /\bthis is an automat(?:ed|ic) (?:e-?mail|message|notification)\b(?!:| to\b| about\b)/i,
  /\b(?:do not|don't) reply(?: directly)?(?: to this|\W*$)/i,
  /\b(?:mailbox|inbox|address) is not monitored/i,
  /^sent from my \w+|^get outlook for/i,
];

/** Marks of a footer, which count only in the lower part of a mail. */
const FOOTER = [
  /\bunsubscribe\b(?! (?:me|us)\b)|\bopt[- ]out\b.{0,40}\b(?:e-?mails|messages|communications|here)\b/i,
  /\b(?:manage|update|change) (?:your )?(?:e-?mail |subscription |notification )?preferences/i,
  /\b(?:abbestellen|désabonner|désinscrire|darse de baja)\b|(?:^|\b(?:newsletter|hier) )abmelden\b/i,
  /\byou(?: are|'re| have)? receiv(?:ed|ing) this (?:e-?mail|message|newsletter|notification|because)\b/i,
  /\bintended (?:recipient|(?:only |solely )?for the (?:\w+ )?(?:use|addressee|recipient|individual))/i,
  /\bconfidential (?:and|or|and\/or) (?:legally )?privileged|^\W*disclaimer\b/i,
  /\ball rights reserved|©|\bregistered (?:office:|in (?:England|Scotland|Ireland))/i,
  /\bprivacy (?:policy|notice) ?[|·•]|\benvironment before printing\b|\bview this discussion on\b/i,
  /^follow us\b|(?:\b(?:facebook|twitter|linkedin|instagram|youtube|mastodon)\W+){2}/i,
];

const GREETING = /^.{0,40}[,:!]$/;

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
  const signOff = paragraphs.findIndex((paragraph) => SIGN_OFF.test(paragraph));

  // What stands between the greeting and the sign-off is the message, whatever its words.
  const opening = paragraphs.findIndex((paragraph) => !GREETING.test(paragraph));
  const middle = Math.min(paragraphs.length / 2, 6);
  const footerFrom = Math.max(opening + 1, signOff < 0 ? middle : signOff);

  const kept = paragraphs.flatMap((paragraph, index) => {
    const text = paragraph.replaceAll("\n", " ").trim();
    const isBoilerplate = isTemplate(text) || (index >= footerFrom && isFooter(text));
    if (isBoilerplate && !MATTERS.test(text)) return [];
    if (signOff < 0 || index < signOff) return paragraph;

    const lines = paragraph.split("\n").filter((line) => !CONTACT.test(line) || MATTERS.test(line));
    return lines.join("\n") || [];
  });

  return kept.join("\n\n").trim() || body;
}

function isTemplate(text: string): boolean {
  return (
    text.length <= MAX_TEMPLATE_LENGTH &&
    text.split(/(?<=[.!?]) +/).every((sentence) => TEMPLATE.some((mark) => mark.test(sentence)))
  );
}

function isFooter(text: string): boolean {
  return text.length <= MAX_FOOTER_LENGTH && FOOTER.some((mark) => mark.test(text));
}
