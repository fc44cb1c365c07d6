// The binary formats that people give a command by mistake, so that an error can name the format and not show its bytes.

export interface BinaryFormat {
  /** The format's first bytes, each as one character. */
  readonly magic: string;
  /** Completes the sentence "The file is …". */
  readonly name: string;
  readonly advice: string;
}

export const CONTAINER_MAGIC = "Obj\x01";

const FORMATS: readonly BinaryFormat[] = [
  {
    magic: CONTAINER_MAGIC,
    name: "an Avro container",
    advice: "Take its schema with `avrolve import`, or its records with `avrolve decode`.",
  },
  { magic: "Obj\0", name: "in the container format of Avro before 1.3", advice: "Write it again with a later Avro." },
  { magic: "\x1f\x8b", name: "compressed with gzip", advice: "Unpack it first, as `gzip -dc` does." },
  { magic: "PK\x03\x04", name: "a zip archive or a spreadsheet", advice: "Unpack or export it first." },
  { magic: "PAR1", name: "Parquet", advice: "Convert it first." },
];

/** Finds the format of a file by its start, of which four bytes or characters are enough. */
export function binaryFormatOf(start: Uint8Array | string): BinaryFormat | undefined {
  const text = typeof start === "string" ? start : String.fromCharCode(...start.subarray(0, 4));
  return FORMATS.find(({ magic }) => text.startsWith(magic));
}
