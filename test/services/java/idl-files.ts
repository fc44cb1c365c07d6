// IDL and RPC protocols that Avro Java accepts, each with the odd forms of one subject.
const json = (value) => JSON.stringify(value, null, 2);

const DOC_COMMENTS = [
  "/** One line. */",
  "/***/",
  "/** */",
  "/** *Starred* */",
  "/**** A banner ****/",
  "/** First,\n * and no star before it.\n */",
  "/**\n * A list:\n *\n * * one\n *   two\n */",
  "/**\n ** Two stars\n **on each line.\n */",
  "/**\n ** Two stars,\n * then one.\n */",
  "/**\n * A star,\n\n * and an empty line.\n */",
  "/**\n *\tA tab,\n *  and two spaces.\n **/",
  "/**\n    Indented,\n      further,\n    and back.\n  */",
  "/**\n    Indented,\n\n    with an empty line.\n  */",
  "/**\n    Indented,\n  \n    with a short line.\n  */",
  "/** Mixed\n\t  margins\n\t\tof tabs. */",
  "/** Deep\n      first,\n  then shallow. */",
  "/**\u00a0No-break spaces\n\u00a0\u00a0in the margin.\u00a0*/",
  '/** "Quotes", \\n, \\u0041, é, 😀 and // stay. */',
  "/** Stale. */ /* plain */ /** Last. */ // more\n",
];

export const IDL_FILES = {
  "docs.avdl": `/** The protocol. */ protocol Docs {
    record Comments { ${DOC_COMMENTS.map((comment, index) => `${comment} int f${index};`).join("\n")} }
    /** Before. */ @tag(1) /** Between. */ record Places {
      /** Shared. */ int a, /** Own. */ b, c;
      int /** After the type. */ d;
      int @tag(1) /** After an annotation. */ e;
      array</** Within a type. */ int> f /** Trailing. */;
      int g; /** Stray. */
    }
    /** An enum. */ enum Side { /** A symbol. */ LEFT, @tag(1) RIGHT }
    /** A fixed. */ fixed Pair(2);
  }`,

  "annotations.avdl": `@namespace("yard") @owner("gate") protocol Annotations {
    @aliases(["Box", "yard.Case", "port.Tub", "Box"]) @my-key.sub({"a": [1, 2.5, null, true, {}], "a2": []})
    record Crate {
      int @order("DESCENDING") a, @order("Ignore") b, @order("ascending") c;
      @order("DESCENDING") int d;
      string @aliases(["old", "older", "old"]) @namespace("kept") @size(3) e;
      string @aliases([]) f;
      @tag(1) @tag(2) string @tag(3) @tag(4) g;
      @tag("inner") string? @tag("field") h = "x";
      @tag("dropped") union { null, @tag("branch") long, Side } i = null;
      @logicalType("timestamp-micros") union { null, long } j;
      @java-class("List") array<@java-class("Big") string?> k;
      @java-key-class("Key") map<@tag(1) map<int>> l;
      @default(1) int m;
      @\`error\`(1) @record(2) @ spaced (3) int n;
    }
    @aliases([]) @tag(9007199254740993) enum Side { LEFT, RIGHT } = RIGHT;
    @aliases(["Two"]) @tag("x") fixed Pair(0x2);
  }`,

  "logical.avdl": `protocol Logical {
    record Times {
      date a; time_ms b = 5; timestamp_ms? c = 0; local_timestamp_ms? d = null; uuid e;
      decimal(9) f; decimal(0x10, 010) g; array<decimal(4, 4)?> h;
      @logicalType("date") date i;
      @precision(5) @tag(1) decimal(5, 2) j;
      @logicalType("decimal") @precision(4) bytes k;
      @logicalType("decimal") @precision(4) @scale(9) bytes l;
      @logicalType("decimal") bytes m;
      @logicalType("decimal") @precision(4) string n;
      @logicalType("timestamp-nanos") long? o;
      long @logicalType("timestamp-micros") p;
      @logicalType("unheard-of") int q;
    }
    @logicalType("decimal") @precision(4) fixed Price(2);
    @logicalType("decimal") @precision(40) fixed TooSmall(2);
    @logicalType("duration") fixed Span(12);
  }`,

  "values.avdl": String.raw`protocol Values {
    record Point { int x = 0; int y = 0; }
    record Literals {
      int a = -0, b = 017, c = 0XfF, d = -0x10, e = 2147483647;
      long f = 1L, g = 9223372036854775807, h = -9223372036854775808, i = 0xFFFFFFFFl;
      double j = 1, k = 1., l = .5, m = +1e3, n = -2.5E-3d, o = 7F, p = NaN, q = -Infinity, r = +Infinity, s = 00.50;
      double t = 0x1p3, u = -0x1.8P-1f, v = 0x.8p+1, w = 0x1.p0d, x = 0x1p-1074, y = 0x1.fffffffffffffp1023;
      string z = "\n\r\t\b\f\\\'\" \0 \12 \101 \477 \u00e9\ud83d\ude00 é // /* */";
      bytes aa = "\377\u0000";
      Point ab = { "x": 1, "y": 2, "x": 3 };
      map<array<long?>> ac = { "k": [null] };
      union { double, null } ad = 1;
      int? ae = 1, af = null, ag;
    }
  }`,

  "keywords.avdl": `@namespace("a.record.int") protocol protocol {
    record record { int int; string string, null, true, \`error\`, import, date, void; record? next; }
    enum enum { enum, null, true, \`fixed\`, idl } = true;
    fixed fixed(1);
    record array { } record map { } record union { } record decimal { } record schema { } record \`error\` { }
    record Uses {
      record a; enum b; fixed c; error d; array e; map? f; union g; decimal h; schema i;
      array<array> j; union { union, map } k; \`record\` l; a.\`record\`.\`int\`.enum m; a.record.int.fixed n;
    }
  }`,

  "namespaces.avdl": `@namespace("ignored") protocol yard.Names {
    record Early { Late late; port.Dock dock; yard.Late again; }
    record Late { Early? early; }
    @namespace("port") record Dock { Crane crane; port.Crane spare; yard.Side side; }
    @namespace("ignored") record port.Crane { port.deep.Hook hook; }
    record port.deep.Hook { Size size; }
    @namespace("port.deep") fixed Size(1);
    enum yard.Side { LEFT }
    @namespace("") record Bare { Other other; yard.Side side; }
    @namespace("") record Other { }
    record Late { Early? early; }
  }`,

  "messages.avdl": `protocol Messages {
    /** A fault. */ @tag(1) error Fault { string why; }
    record Holder { Fault? fault; }
    /** A call. */ Holder fetch(/** Which. */ int @tag(1) id = 1, @tag(1) string? hint) throws Fault, Other;
    @tag(1) void ping() oneway;
    union { null, array<Holder> } \`record\`();
    error Other { }
  }`,

  "spacing.avdl": "\ufeffprotocol\u00a0P{record\u200b R{\fint\u2003a;array<map<int>>b;int?c=1;}}\n\x1a anything",
  "schema-record.avdl": "namespace a.b; schema Tree; record Tree { array<Tree> children; Leaf? leaf; } enum Leaf { }",
  "schema-union.avdl": "namespace a; schema union { null, map<E>, b.F }; enum E { X } fixed b.F(1);",
  "schema-primitive.avdl": 'schema @logicalType("decimal") @precision(3) bytes?;',
  "schema-none.avdl": "record A { B b; } record B { }",
  "only-comments.avdl": "// Nothing yet.\n/** Nor here. */\n",

  "imports.avdl": `@namespace("yard") protocol Imports {
    record Van { part.Lid lid; yard.Size size; wax.Seal seal; }
    import idl "parts/lid.avdl";
    import idl "./parts/../parts/lid.avdl";
    import protocol "seal.avpr";
  }`,
  "parts/lid.avdl": `namespace part; schema Lid; import schema "size.avsc"; import schema "list.avsc";
    /** A lid. */ record Lid { yard.Size size; Hinge hinge; }`,
  "parts/size.avsc": json({ type: "enum", name: "Size", namespace: "yard", doc: "A size.", symbols: ["S"], tag: 1 }),
  "parts/list.avsc": json([{ type: "fixed", name: "Hinge", namespace: "part", size: 1 }]),

  "seal.avpr": json({
    protocol: "Wax",
    namespace: "wax",
    types: [
      { type: "record", name: "Seal", doc: "A seal.", fields: [{ name: "colour", type: "Colour", tag: 1 }] },
      { type: "enum", name: "Colour", symbols: ["RED"] },
      { type: "error", name: "Crack", namespace: "fault", fields: [{ name: "seal", type: "wax.Seal" }] },
      { type: "fixed", name: "Bare", namespace: "", size: 1 },
    ],
    messages: {
      press: {
        request: [{ name: "stamp", type: { type: "array", items: { type: "fixed", name: "Stamp", size: 2 } } }],
        response: ["null", { type: "record", name: "Receipt", fields: [{ name: "stamp", type: "Stamp" }] }],
        errors: ["fault.Crack"],
      },
    },
  }),
  "dotted.avpr": json({ protocol: "a.b.P", namespace: "c", types: [{ type: "fixed", name: "F", size: 1 }] }),
};
