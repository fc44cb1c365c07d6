import { converting } from "../converters.js";
import type { Engine } from "../engine.js";
import { walkingFiller } from "./fill.js";
import { walkingReader } from "./read.js";
import { walkingWriter } from "./write.js";

export const WALKING: Engine = /* @__PURE__ */ converting({
  read: walkingReader,
  write: walkingWriter,
  fill: walkingFiller,
});
