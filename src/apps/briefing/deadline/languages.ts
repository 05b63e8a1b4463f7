// The words around a deadline. Months, weekdays, units and "tomorrow" come from Intl.

/**
 * by, within: open a deadline. latest: closes one. glue: means nothing here. close: the end of a day.
 * hour: tells the time in words, which are not read.
 * anchor: counts from something else, or makes it vague. not: takes a date back, until `but`.
 */
export type Role =
  | "by"
  | "within"
  | "latest"
  | "glue"
  | "end"
  | "close"
  | "this"
  | "next"
  | "business"
  | "noon"
  | "midnight"
  | "evening"
  | "hour"
  | "anchor"
  | "not"
  | "but";

type Words = Partial<Record<Role | "numbers", string>>;

/** Phrases stand between commas. `numbers` counts from one, and a slash gives another form. */
export const LANGUAGES: Record<string, Words> = {
  en: {
    by: "by, before, have until, have till, due, due date, deadline, no later than, not later than, on or before, expires, closes",
    within: "within, in",
    latest: "at the latest, latest",
    glue: "the, on, at, of, is, until, till, sharp, morning, in the morning, calendar, from now, from today, of this email, of this message, don't forget, do not forget",
    end: "end",
    close: "eod, cob, eob, close of business, close of play, end of business",
    this: "this, coming",
    next: "next",
    business: "business, working",
    noon: "noon, midday",
    midnight: "midnight",
    evening: "afternoon, evening, night, in the afternoon, in the evening",
    hour: "half, quarter, a quarter, at one, o'clock",
    anchor:
      "after, from, following, prior, upon, once, when, as soon as, since, every, each, last, early, mid, late, about, around, or, first, second, third, fourth, fortnight, earliest, ago, fiscal, financial",
    not: "not, don't, never, instead of, rather than, was due, were due, originally, no longer",
    but: "but",
    numbers:
      "one/a/an, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, thirteen, fourteen",
  },
  de: {
    by: "bis, spätestens, vor dem, fällig, frist, zahlbar bis, zahlungsziel",
    within: "innerhalb, innerhalb von, binnen, in",
    glue: "zum, am, um, den, dem, der, des, zur, früh, vormittag, ist, einschließlich",
    end: "ende",
    close: "feierabend, dienstschluss, geschäftsschluss",
    this: "diesen, diesem, dieser, diese, dieses, kommenden",
    next: "nächsten, nächster, nächste, nächstes",
    business: "werktage, werktagen, arbeitstage, arbeitstagen",
    noon: "mittag",
    midnight: "mitternacht",
    evening: "abend, abends, nachmittag, nachmittags",
    hour: "halb, viertel, dreiviertel, um eins, uhr",
    anchor:
      "nach, ab, vor, seit, sobald, nachdem, wenn, jeden, jedes, letzten, anfang, mitte, oder, frühestens, übernächsten, übernächste",
    not: "nicht, statt, anstatt, ursprünglich, war",
    but: "sondern, aber, guten morgen",
    numbers:
      "einer/einem/eines/ein, zwei, drei, vier, fünf, sechs, sieben, acht, neun, zehn, elf, zwölf, dreizehn, vierzehn",
  },
  fr: {
    by: "avant, d'ici, pour le, pour, jusqu'au, jusqu'à, échéance, date limite",
    within: "sous, dans, dans un délai de",
    latest: "au plus tard, dernier délai",
    glue: "le, la, les, l, à, au, de, du, matin, est",
    end: "fin",
    this: "ce, cette",
    next: "prochain, prochaine",
    business: "ouvrés, ouvré",
    noon: "midi",
    midnight: "minuit",
    evening: "soir, après-midi",
    hour: "et demie, et quart, moins",
    anchor:
      "après, suivant, à compter, à partir, dès, depuis, chaque, dernier, début, mi, ou, une fois, en huit, ouvrables",
    not: "pas, plus, au lieu, initialement, était",
    but: "mais",
    numbers:
      "un/une, deux, trois, quatre, cinq, six, sept, huit, neuf, dix, onze, douze, treize, quatorze",
  },
  es: {
    by: "antes, hasta, para el, vence, vencimiento, fecha límite",
    within: "en, dentro de, en un plazo de",
    latest: "a más tardar, como muy tarde",
    glue: "el, la, las, los, a, de, del, es, naturales, por la mañana, de la mañana",
    end: "fin, final",
    this: "este, esta",
    next: "próximo, próxima, que viene",
    business: "hábiles, laborables",
    noon: "mediodía",
    midnight: "medianoche",
    evening: "tarde, noche",
    hour: "y media, y cuarto, menos, a la una",
    anchor:
      "después, tras, desde, a partir, siguientes, cada, pasado, principios, mediados, o, una vez, cuando",
    not: "no, en lugar, en vez, era",
    but: "sino, pero",
    numbers:
      "un/una, dos, tres, cuatro, cinco, seis, siete, ocho, nueve, diez, once, doce, trece, catorce",
  },
  it: {
    by: "entro, prima, fino, non oltre, e non oltre, scadenza",
    within: "tra, fra",
    latest: "al più tardi",
    glue: "il, l, la, le, al, alle, di, del, dell, della, ore, mattina",
    end: "fine",
    this: "questo, questa",
    next: "prossimo, prossima",
    business: "lavorativi",
    noon: "mezzogiorno",
    midnight: "mezzanotte",
    evening: "sera, pomeriggio",
    hour: "e mezza, e mezzo, e un quarto, meno, all'una",
    anchor: "dopo, dal, dalla, da, ogni, scorso, inizio, metà, o, quando, appena",
    not: "non, invece, anziché, era",
    but: "ma, bensì",
    numbers:
      "un/una, due, tre, quattro, cinque, sei, sette, otto, nove, dieci, undici, dodici, tredici, quattordici",
  },
  nl: {
    by: "uiterlijk, vóór, voor, tot, vervaldatum",
    within: "binnen",
    glue: "op, om, de, het, van",
    end: "eind, einde",
    this: "deze, aanstaande",
    next: "volgende",
    business: "werkdagen",
    midnight: "middernacht",
    evening: "avond, avonds, middag, middags",
    hour: "half, kwart",
    anchor: "na, vanaf, sinds, zodra, elke, vorige, begin, of",
    not: "niet, in plaats van",
    but: "maar",
    numbers:
      "een/één, twee, drie, vier, vijf, zes, zeven, acht, negen, tien, elf, twaalf, dertien, veertien",
  },
  pt: {
    by: "até, antes, prazo, vencimento",
    within: "em, dentro de, no prazo de",
    glue: "o, a, à, às, ao, de, do, da, o dia, ao dia, feira, corridos",
    end: "fim, final",
    this: "este, esta, deste, desta",
    next: "próximo, próxima, que vem",
    business: "úteis",
    noon: "meio-dia",
    midnight: "meia-noite",
    evening: "tarde, noite",
    hour: "e meia, e um quarto",
    anchor: "após, depois, a partir, a contar, desde, cada, início, meados, ou, quando, assim que",
    not: "não, em vez, era",
    but: "mas",
    numbers:
      "um/uma, dois/duas, três, quatro, cinco, seis, sete, oito, nove, dez, onze, doze, treze, catorze",
  },
  sv: {
    by: "senast, före, innan, förfallodatum",
    within: "inom",
    glue: "den, på, kl, klockan",
    next: "nästa",
    business: "arbetsdagar",
    hour: "halv, kvart",
    anchor: "efter, från, varje, förra, eller, när",
    not: "inte, istället",
    but: "utan",
  },
  ru: {
    by: "до, к, не позднее, не позже, срок",
    within: "в течение",
    glue: "года, г, включительно",
    next: "следующей, следующего",
    business: "рабочих",
    evening: "вечера",
    hour: "половине, половины, четверть",
    anchor: "после, с, со, или, каждого, когда",
    not: "не, вместо",
    but: "а",
  },
  uk: {
    by: "до, не пізніше",
    within: "протягом",
    glue: "року, р, включно",
    business: "робочих",
    hour: "пів, чверть",
    anchor: "після, з, або, кожного, коли",
    not: "не, замість",
    but: "а",
  },
  ja: {
    latest: "までに, まで, 必着",
    by: "期限, 締切",
    glue: "は, の",
    evening: "午後",
    hour: "半",
    anchor: "から, 以降, 後, 毎, 再来週",
  },
  zh: {
    latest: "前, 之前, 以前",
    by: "截止, 最迟",
    glue: "于, 在",
    evening: "下午, 晚上",
    hour: "半, 刻",
    anchor: "后, 起, 每, 下, 上",
  },
};
