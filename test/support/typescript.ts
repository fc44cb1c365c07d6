// jest.config.js gives this to each test that imports the compiler; see environment.ts.
module.exports = globalThis.requireOutside("typescript");
