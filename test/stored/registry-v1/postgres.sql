CREATE TABLE public.avrolve_counters (
    last_id integer NOT NULL,
    generation integer NOT NULL
);
CREATE TABLE public.avrolve_migrations (
    layout integer NOT NULL
);
CREATE TABLE public.avrolve_references (
    subject text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    referrer integer NOT NULL
);
CREATE TABLE public.avrolve_schemas (
    id integer NOT NULL,
    guid text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    refs text NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.avrolve_settings (
    subject text NOT NULL COLLATE pg_catalog."C",
    level text,
    normalizes integer,
    mode text
);
CREATE TABLE public.avrolve_versions (
    subject text NOT NULL COLLATE pg_catalog."C",
    version integer NOT NULL,
    id integer NOT NULL,
    likeness text NOT NULL COLLATE pg_catalog."C",
    deleted integer NOT NULL
);
INSERT INTO public.avrolve_counters VALUES (42, 1);
INSERT INTO public.avrolve_migrations VALUES (1);
INSERT INTO public.avrolve_references VALUES ('money', 1, 4);
INSERT INTO public.avrolve_schemas VALUES (1, '113c5451-9c48-ba09-4ebe-f5477d0081df', 'FoXwSKpOqpyAYZ_I5mLJG7uWoGYMDBLPuGitTqHWw2I', '[]', '{"type":"record","name":"Money","namespace":"shop","doc":"In €","fields":[{"name":"cents","type":"long","default":9007199254740993,"order":"descending"},{"name":"unit","type":{"type":"enum","name":"Unit","symbols":["EUR","OTHER"],"default":"OTHER"}},{"name":"rate","type":{"type":"fixed","name":"Rate","size":4,"logicalType":"decimal","precision":6,"scale":2}},{"name":"tags","type":["null",{"type":"map","values":{"type":"array","items":"string"}}],"default":null}],"z":1e2,"a":{"y":1,"x":2},"aliases":["old.Sum","Cash"]}');
INSERT INTO public.avrolve_schemas VALUES (2, '4f33bf48-d05f-5792-d9b4-97941ab511c5', 'HQNrupIqWgs-vXBi9YADpw5SArDRwRiPyV8PPERRHJ4', '[]', '{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"id","type":"long"}]}');
INSERT INTO public.avrolve_schemas VALUES (3, 'd7506883-836d-2b81-5fe2-e9eacff53fa0', 'n-6V_vyemC04BNmpKafUbL31Y5ixGbR59o6-XcG9-Xc', '[]', '{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"id","type":"long"},{"name":"note","type":"string"}]}');
INSERT INTO public.avrolve_schemas VALUES (4, '71115ff4-6e0f-981b-1e45-acfe4a22c647', 'PZyNzdr6B1gC4TAa5v5m3Tseo7mcfsNeIXo4Xsk38G8', '[{"name":"shop.Money","subject":"money","version":1}]', '{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"id","type":"long"},{"name":"total","type":"Money"}]}');
INSERT INTO public.avrolve_schemas VALUES (40, '095d71cf-1255-6b9d-5e33-0ad575b3df5d', 'MZyylKhxKoJRfjvLeiDFU9yM7QIHf4b7RrIb-jMAMYA', '[]', '"string"');
INSERT INTO public.avrolve_schemas VALUES (41, 'ef524ea1-b91e-7317-3d93-8ade36c1db32', 'ZGEv044bE-GVqolwYU3byuLIrWtYzLZ8GO9gbInhwqQ', '[]', '"int"');
INSERT INTO public.avrolve_settings VALUES ('', 'FORWARD', NULL, NULL);
INSERT INTO public.avrolve_settings VALUES ('orders-value', 'FULL', 1, NULL);
INSERT INTO public.avrolve_settings VALUES ('money', NULL, NULL, 'READONLY');
INSERT INTO public.avrolve_settings VALUES ('imported', NULL, NULL, 'IMPORT');
INSERT INTO public.avrolve_versions VALUES ('money', 1, 1, 'o2UHXcv2_B6462lzbpZz1GCYjUYKrh-SCwKvICXBVeY', 0);
INSERT INTO public.avrolve_versions VALUES ('orders-value', 1, 2, '_-Bm1sFGlAE79MX52C3SN7KPzRk4TJZV93toBhs3TFA', 0);
INSERT INTO public.avrolve_versions VALUES ('orders-value', 2, 3, 'wp0jfRhG-lvOlpe9VtkKp2tZKwHeti4c6Blx0VedcNs', 1);
INSERT INTO public.avrolve_versions VALUES ('orders-value', 3, 4, 'K4-f4p055k9FK0PbqFIf4cueaYlb9MFpViHrJcORAq4', 0);
INSERT INTO public.avrolve_versions VALUES ('eu/bestellungen-ä', 1, 2, '_-Bm1sFGlAE79MX52C3SN7KPzRk4TJZV93toBhs3TFA', 0);
INSERT INTO public.avrolve_versions VALUES ('imported', 7, 40, '6eXByeT2J3M50bzeBzOlm9QvhzH0SdptwTAQqRaTDUg', 0);
INSERT INTO public.avrolve_versions VALUES ('retired', 1, 41, 'PyuHqf58ybE4NVmMOYHNRePjVTCeUJCqCTPXvstvukU', 1);
ALTER TABLE ONLY public.avrolve_migrations
    ADD CONSTRAINT avrolve_migrations_pkey PRIMARY KEY (layout);
ALTER TABLE ONLY public.avrolve_references
    ADD CONSTRAINT avrolve_references_pkey PRIMARY KEY (subject, version, referrer);
ALTER TABLE ONLY public.avrolve_schemas
    ADD CONSTRAINT avrolve_schemas_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.avrolve_settings
    ADD CONSTRAINT avrolve_settings_pkey PRIMARY KEY (subject);
ALTER TABLE ONLY public.avrolve_versions
    ADD CONSTRAINT avrolve_versions_pkey PRIMARY KEY (subject, version);
CREATE INDEX avrolve_references_by_referrer ON public.avrolve_references USING btree (referrer);
CREATE INDEX avrolve_schemas_by_guid ON public.avrolve_schemas USING btree (guid, id);
CREATE INDEX avrolve_versions_by_id ON public.avrolve_versions USING btree (id, subject, version);
CREATE INDEX avrolve_versions_by_likeness ON public.avrolve_versions USING btree (subject, likeness, version);
