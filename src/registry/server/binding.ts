import { lookup } from "node:dns/promises";
import { BlockList } from "node:net";
import { UsageError } from "../../tree/usage-error.js";

export interface BindingOptions {
  /** The address or name to listen on. Default: 127.0.0.1. */
  readonly host?: string | undefined;
  /** The credentials file. Without one, anyone who reaches the server may read and write. */
  readonly credentials?: string | undefined;
  /** Allows a server without credentials to listen on an address other than loopback. */
  readonly allowAnonymous?: boolean | undefined;
  /** The DNS names that the server answers to, besides localhost. */
  readonly allowHosts?: readonly string[] | undefined;
}

interface Binding {
  readonly address: string;
  readonly isLoopback: boolean;
  /** The host names that the server answers to. If this is undefined, it answers to any. */
  readonly hosts: readonly string[] | undefined;
}

/** A host name is resolved only once, so that the address that is checked is the one that is bound. */
export async function chooseBinding(options: BindingOptions): Promise<Binding> {
  const { host = "127.0.0.1", credentials, allowAnonymous, allowHosts } = options;
  const { address, family } = await lookup(host.replace(/^\[(.*)\]$/, "$1")).catch(() => {
    throw new UsageError(`Cannot find the host ${host}. Give an address of this machine, with no port.`);
  });
  const loopback = new BlockList();
  loopback.addSubnet("127.0.0.0", 8);
  loopback.addAddress("::1", "ipv6");
  const isLoopback = loopback.check(address, family === 6 ? "ipv6" : "ipv4");
  if (!isLoopback && credentials === undefined && !allowAnonymous) {
    throw new UsageError(
      `On ${host}, anyone on the network could change or delete schemas. Give --credentials FILE ` +
        "(avrolve credentials add makes one), or --allow-anonymous if something else guards the server.",
    );
  }
  const checksHost = allowHosts !== undefined || (isLoopback && credentials === undefined);
  return { address, isLoopback, hosts: checksHost ? [host, ...(allowHosts ?? [])] : undefined };
}
