import { Admin } from "../../src/stream/store/admin/admin.js";

/** The whole StoreMetaValue, of which `readStore` gives a summary. */
export async function metaOf(log, name) {
  return (await Admin.open(log)).store(name);
}
