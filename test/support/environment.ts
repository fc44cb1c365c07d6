// Jest's environment for Node, without three costs that add minutes to a run and test nothing.
import { runInContext, runInNewContext } from "node:vm";
import { TestEnvironment } from "jest-environment-node";

/** Fake timers replace the first two, and the others cannot be declared again. */
const LEFT_ALONE = ["Date", "Intl", "Infinity", "NaN"];
const BUILT_INS = runInNewContext("Object.getOwnPropertyNames(globalThis)").filter(
  (name) => /^[A-Z]/.test(name) && !LEFT_ALONE.includes(name),
);
const { NODE_EXTRA_CA_CERTS } = process.env;

export default class extends TestEnvironment {
  constructor(config, context) {
    // With this variable, each Node 20 that a test starts first loads every certificate. Only installs need them.
    if (NODE_EXTRA_CA_CERTS && /[/\\]test[/\\]services[/\\]/.test(context.testPath)) {
      process.env.NODE_EXTRA_CA_CERTS = NODE_EXTRA_CA_CERTS;
    } else delete process.env.NODE_EXTRA_CA_CERTS;
    super(config, context);

    // In the sandbox, each read of a global such as Math passes through a proxy. A constant hides it, so a test cannot
    // replace one of these globals, though it can still spy on their methods.
    runInContext(`const { Buffer, ${BUILT_INS.join()} } = globalThis;`, this.context);

    // Outside the sandbox, a module is loaded and optimised once for all the test files of a worker.
    this.global.requireOutside = require;
  }
}
