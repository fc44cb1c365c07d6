// Makes six everyday kinds of message. Ids and texts never repeat, and names do.

export const MESSAGES = 16_384;

export interface LiveWorkload {
  readonly name: string;
  readonly schema: object;
  readonly next: () => unknown;
}

let state = 0x2545f491;

/** The random numbers come from a seeded xorshift, so that every run has the same messages. */
function below(limit: number): number {
  state ^= state << 13;
  state ^= state >>> 17;
  state ^= state << 5;
  return Math.floor(((state >>> 0) / 2 ** 32) * limit);
}

const pick = <T>(items: readonly T[]): T => items[below(items.length)]!;
const oneOf = (words: string): string => pick(words.split(" "));
const several = <T>(least: number, most: number, make: () => T): T[] =>
  Array.from({ length: least + below(most - least + 1) }, make);
const sometimes = <T>(percent: number, make: () => T): T | null => (below(100) < percent ? make() : null);
const spelled = (letters: string, least: number, most: number): string =>
  several(least, most, () => pick(Array.from(letters))).join("");
const hex = (length: number): string => spelled("0123456789abcdef", length, length);
const uuid = (): string => [8, 4, 4, 4, 12].map(hex).join("-");
const word = (): string => spelled("aaeeiioubcdfghklmnprstvw", 3, 9);
const words = (least: number, most: number): string => several(least, most, word).join(" ");
const millis = (): number => 1.79e12 + below(2e9);
const real = (most: number): number => (below(2 ** 31) / 2 ** 31) * most;

const record = (name: string, fields: Readonly<Record<string, unknown>>): object => ({
  type: "record",
  name,
  fields: Object.entries(fields).map(([field, type]) => ({ name: field, type })),
});
const optional = (type: unknown): unknown[] => ["null", type];
const enumOf = (name: string, symbols: string): object => ({ type: "enum", name, symbols: symbols.split(" ") });
const UUID = { type: "string", logicalType: "uuid" };
const TIMESTAMP = { type: "long", logicalType: "timestamp-millis" };

const change: LiveWorkload = {
  name: "Change",
  schema: record("Change", {
    before: optional(
      record("Customer", {
        id: "long",
        email: "string",
        name: "string",
        phone: optional("string"),
        country: "string",
        points: "int",
        verified: "boolean",
        updatedMicros: "long",
      }),
    ),
    after: optional("Customer"),
    source: record("Source", {
      connector: "string",
      server: "string",
      database: "string",
      table: "string",
      snapshot: optional("string"),
      committedMillis: "long",
      transaction: optional("long"),
      position: optional("long"),
    }),
    operation: "string",
    seenMillis: optional("long"),
  }),
  next: () => {
    const operation = oneOf("c c u u u d");
    const row = {
      id: BigInt(below(1e8)),
      email: `${word()}.${word()}@${oneOf("example.com example.org mail.example")}`,
      name: words(2, 2),
      phone: sometimes(60, () => `+${spelled("0123456789", 10, 12)}`),
      country: oneOf("US DE FR BR IN JP"),
      points: below(50_000),
      verified: below(2) === 0,
      updatedMicros: BigInt(millis() * 1000 + below(1000)),
    };
    const source = {
      connector: "postgresql",
      server: oneOf("shop-eu-primary shop-us-primary"),
      database: "shop",
      table: "customers",
      snapshot: sometimes(90, () => "false"),
      committedMillis: BigInt(millis()),
      transaction: BigInt(below(1e9)),
      position: BigInt(below(1e9) * 40),
    };
    const after = operation === "d" ? null : { ...row, points: below(50_000) };
    return { before: operation === "c" ? null : row, after, source, operation, seenMillis: BigInt(millis()) };
  },
};

const CLICK_KINDS = "VIEW CLICK SCROLL SUBMIT";
const url = (): string => `https://shop.example/${oneOf("items search help")}/${word()}-${word()}?ref=${hex(8)}`;

const click: LiveWorkload = {
  name: "Click",
  schema: record("Click", {
    id: UUID,
    visit: "string",
    user: optional("long"),
    at: TIMESTAMP,
    kind: enumOf("Kind", CLICK_KINDS),
    url: "string",
    referrer: optional("string"),
    browser: "string",
    locale: "string",
    properties: { type: "map", values: "string" },
  }),
  next: () => ({
    id: uuid(),
    visit: uuid(),
    user: sometimes(70, () => BigInt(below(1e8))),
    at: new Date(millis()),
    kind: oneOf(CLICK_KINDS),
    url: url(),
    referrer: sometimes(50, url),
    browser: `Mozilla/5.0 (${oneOf("Windows Macintosh Linux iPhone")}) Engine/537.36 Browser/${140 + below(12)}.0`,
    locale: oneOf("en-US de-DE pt-BR ja-JP"),
    properties: new Map(several(0, 4, () => [oneOf("campaign variant slot query element"), word()])),
  }),
};

const ORDER_STATES = "PLACED PAID SHIPPED REFUNDED";

const order: LiveWorkload = {
  name: "Order",
  schema: record("Order", {
    id: "string",
    customer: "long",
    placedAt: TIMESTAMP,
    state: enumOf("State", ORDER_STATES),
    currency: "string",
    total: { type: "bytes", logicalType: "decimal", precision: 12, scale: 2 },
    lines: {
      type: "array",
      items: record("Line", {
        sku: "string",
        title: "string",
        quantity: "int",
        cents: "long",
        discount: optional("double"),
      }),
    },
    address: record("Address", { street: "string", city: "string", postcode: "string", country: "string" }),
    note: optional("string"),
  }),
  next: () => ({
    id: `ord_${hex(20)}`,
    customer: BigInt(below(1e8)),
    placedAt: new Date(millis()),
    state: oneOf(ORDER_STATES),
    currency: oneOf("EUR USD GBP"),
    total: real(2000).toFixed(2),
    lines: several(1, 6, () => ({
      sku: `SKU-${hex(7)}`,
      title: words(2, 4),
      quantity: 1 + below(5),
      cents: BigInt(below(50_000)),
      discount: sometimes(25, () => real(0.5)),
    })),
    address: {
      street: `${below(300)} ${words(1, 2)} road`,
      city: oneOf("Leeds Hamburg Denver Porto Rotterdam"),
      postcode: spelled("0123456789", 5, 5),
      country: oneOf("GB DE US PT NL"),
    },
    note: sometimes(15, () => words(3, 10)),
  }),
};

const telemetry: LiveWorkload = {
  name: "Telemetry",
  schema: record("Telemetry", {
    device: "long",
    sequence: "int",
    micros: "long",
    latitude: "double",
    longitude: "double",
    volts: "float",
    celsius: optional("float"),
    signal: "int",
    healthy: "boolean",
    samples: { type: "array", items: "double" },
    counters: { type: "array", items: "int" },
  }),
  next: () => ({
    device: BigInt(below(1e6)),
    sequence: below(1e7),
    micros: BigInt(millis() * 1000 + below(1000)),
    latitude: real(90),
    longitude: real(180),
    volts: Math.fround(real(5)),
    celsius: sometimes(80, () => Math.fround(real(60))),
    signal: -below(120),
    healthy: below(10) > 0,
    samples: several(8, 24, () => real(1000)),
    counters: several(2, 8, () => below(10 ** (1 + below(5)))),
  }),
};

const PHRASES: readonly (() => string)[] = [
  () => words(2, 20),
  () => `${words(2, 12)} ${spelled("😀🎉👍🙏", 1, 2)}`,
  () => several(2, 16, () => spelled("aaeeiioulmnrstdcéèñç", 2, 8)).join(" "),
  () => several(2, 14, () => spelled("аеиоуыявгдклмнпрст", 2, 9)).join(" "),
  () => several(2, 12, () => spelled("ابتجدرسعفقكلمنهوي", 2, 7)).join(" "),
  () => several(1, 4, () => spelled("的一是不了人我在有他这中大来上个はのにをがです", 3, 12)).join("，"),
];

const chat: LiveWorkload = {
  name: "Chat",
  schema: record("Chat", {
    id: "string",
    room: "string",
    sender: "string",
    sentMillis: "long",
    text: "string",
    replyTo: optional("string"),
    mentions: { type: "array", items: "string" },
  }),
  next: () => ({
    id: uuid(),
    room: oneOf("general support random releases"),
    sender: pick([word, word, () => spelled("аеиовлмнрст", 4, 8), () => spelled("山田中村王李明美", 2, 4)])(),
    sentMillis: BigInt(millis()),
    text: pick(PHRASES)(),
    replyTo: sometimes(20, uuid),
    mentions: several(0, 2, word),
  }),
};

const key: LiveWorkload = { name: "Key", schema: record("Key", { id: "string" }), next: () => ({ id: uuid() }) };

export const LIVE_WORKLOADS: readonly LiveWorkload[] = [change, click, order, telemetry, chat, key];
