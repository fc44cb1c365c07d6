const common = {
  testEnvironment: "<rootDir>/test/support/environment.ts",
  transform: {
    "\\.ts$": [
      "@swc/jest",
      {
        jsc: { parser: { syntax: "typescript" }, target: "es2022", transform: { useDefineForClassFields: false } },
        module: { type: "commonjs" },
      },
    ],
    "validators\\.js$": ["@swc/jest", { module: { type: "commonjs" } }],
  },
  modulePathIgnorePatterns: ["<rootDir>/dist", "<rootDir>/.scratch", "<rootDir>/.wireit"],
  moduleNameMapper: {
    "^typescript$": "<rootDir>/test/support/typescript.ts",
    "^avrolve$": "<rootDir>/src/index.ts",
    "^avrolve/registry$": "<rootDir>/src/registry/client/index.ts",
    "^avrolve/(\\w+)$": "<rootDir>/src/$1/index.ts",
    "^(\\.{1,2}/.*)\\.js$": "$1",
  },
};

export default {
  testTimeout: 300_000,
  // The default leaves a core idle, which on two is half of them.
  maxWorkers: "100%",
  projects: [
    { ...common, displayName: "node", testRegex: "/test/(?!services/).*\\.test\\.ts$" },
    { ...common, displayName: "services", testRegex: "/test/services/.*\\.test\\.ts$" },
  ],
};
