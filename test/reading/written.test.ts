import fc from "fast-check";
import { readBoolean, readDate, readNumber, spellingOf } from "surety";
import { describe, expect, test } from "vitest";

describe("numbers as people write them", () => {
  test.each([
    ...["1.249,50", "1 249,50", "1,249.50", "1'249.50", "1249.5", "$1,249.50", "1 249,50 €"].map(
      (text) => [text, 1249.5],
    ),
    ...["(45.00)", "-45", "45.00-", "−45,00 EUR", "-$45", "$-45", "($45.00)", "€ (45)"].map(
      (text) => [text, -45],
    ),
    ["12,-", 12],
    [".5", 0.5],
    ["0,125", 0.125],
    ["1.234.567", 1234567],
    ["Rs. 1,23,456.78", 123456.78],
    ["RM57.80", 57.8],
    ["1.5E+3", 1500],
    ["١٢٣٫٥", 123.5],
  ])("%s is %d", (text, value) => expect(readNumber(text)).toEqual({ ok: true, value }));

  test.each([
    "",
    "about 5",
    "5 kg",
    "1,2,3",
    "1.2.3",
    "10-20",
    "--5",
    "(-5)",
    "12 34",
    "5k",
    "1e999",
  ])("%j is none", (text) => expect(readNumber(text)).toMatchObject({ ok: false, candidates: [] }));

  test("an identifier too long for a number is not rounded", () => {
    expect(readNumber("12345678901234567890").message).toMatch(/too many digits/);
  });

  test("two readings are both named, and only they follow the spelling", () => {
    expect(readNumber("1,234").message).toBe('"1,234" could be 1234 or 1.234');
    expect(readNumber("7%").candidates).toEqual([7, 0.07]);
    expect(readNumber("1,234", { decimal: "," }).value).toBe(1.234);
    expect(readNumber("12.5", { decimal: "," }).value).toBe(12.5);
  });

  test("whatever Intl writes as money is read back", () => {
    const locales = fc.constantFrom(
      "en-US",
      "de-DE",
      "fr-FR",
      "de-CH",
      "en-IN",
      "sv",
      "pt-BR",
      "nl",
    );
    const sign = fc.constantFrom("standard", "accounting");
    const cents = fc.integer({ min: -1e9, max: 1e9 });
    const property = fc.property(locales, sign, cents, (locale, currencySign, amount) => {
      const text = (amount / 100).toLocaleString(locale, {
        style: "currency",
        currency: "EUR",
        currencySign,
      });
      expect(readNumber(text), text).toEqual({ ok: true, value: amount / 100 });
    });
    fc.assert(property, { seed: 1, numRuns: 300 });
  });
});

describe("dates as people write them", () => {
  test.each([
    ...["2027-03-31", "2027/3/31", "31.03.2027", "31/03/27", "3/31/2027", "20270331", "31-Mar-27"],
    ...["31st of March, 2027", "March 31st, 2027", "Wed, 31 Mar 2027", "31MAR2027", "31. 3. 2027"],
    "March 31 , 2027",
    ...["31 de marzo de 2027", "31 марта 2027 г.", "2027年3月31日", "Mittwoch, den 31. März 2027"],
  ])("%s", (text) => expect(readDate(text)).toEqual({ ok: true, value: "2027-03-31" }));

  test.each([
    ["2027-03-31T14:30:00.000Z", "2027-03-31T14:30:00.000Z"],
    ["3/31/2027 2:30 PM", "2027-03-31T14:30:00"],
    ["31 Mar 2027 00:05:09 +0100", "2027-03-31T00:05:09+01:00"],
  ])("%s keeps its time", (text, value) => expect(readDate(text)).toEqual({ ok: true, value }));

  test.each([
    "",
    "see page 2",
    "2026-02-30",
    "13/13/2027",
    "3 March",
    "before 3 March 2027",
    "46000",
  ])("%j is none", (text) => expect(readDate(text)).toMatchObject({ ok: false, candidates: [] }));

  test("day and month are never guessed", () => {
    expect(readDate("03/04/2027").candidates).toEqual(["2027-04-03", "2027-03-04"]);
    expect(readDate("03/04/2027", { first: "month" }).value).toBe("2027-03-04");
    expect(readDate("04/04/2027").value).toBe("2027-04-04");
  });

  test.each("en de fr es it pt nl sv da fi pl cs hu ro tr ru uk el id ja ko".split(" "))(
    "each month in %s",
    (locale) => {
      const { format } = new Intl.DateTimeFormat(locale, { dateStyle: "long", timeZone: "UTC" });
      for (let month = 0; month < 12; month++) {
        const date = new Date(Date.UTC(2027, month, 3));
        expect(readDate(format(date)).value, format(date)).toBe(date.toISOString().slice(0, 10));
      }
    },
  );
});

test("a column's plain cells settle its ambiguous ones, unless they disagree", () => {
  expect(spellingOf(["1.234", "12,50", "03/04/2027", "31/03/2027"])).toEqual({
    decimal: ",",
    first: "day",
  });
  expect(spellingOf(["12.50", "12,50", "03/31/2027", "31/03/2027", "1,234"])).toEqual({});
});

test("yes and no", () => {
  const read = ["TRUE", " no", "WAHR", "0", "maybe", ""].map((text) => readBoolean(text).value);
  expect(read).toEqual([true, false, true, false, undefined, undefined]);
});
