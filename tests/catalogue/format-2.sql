-- A catalogue of format 2. It must open in every release, so it is never edited.
BEGIN TRANSACTION;
CREATE TABLE about (uid TEXT NOT NULL);
INSERT INTO "about" VALUES('9b1cbe18323443b7a0c767ab');
CREATE TABLE camera_period (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        site_id INTEGER NOT NULL REFERENCES site,
        camera TEXT NOT NULL DEFAULT '',
        started_at TEXT NOT NULL,
        ended_at TEXT
    , uid TEXT);
INSERT INTO "camera_period" VALUES(1,1,'','2025-03-01','2025-03-30','f1314a8027583fa8a3da752d');
CREATE TABLE change (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        history_id INTEGER NOT NULL REFERENCES history,
        kind TEXT NOT NULL,
        row_id INTEGER NOT NULL,
        before TEXT,
        after TEXT
    );
INSERT INTO "change" VALUES(1,1,'individual',1,NULL,'{"id": 1, "name": "K-1", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null, "born_on": null, "age_class": "", "mother_id": null, "uid": "e3e7f1dfe8affd2e5904136f"}');
INSERT INTO "change" VALUES(2,1,'encounter',1,NULL,'{"id": 1, "label": "", "uid": "e51019a891825914c8a4405e"}');
INSERT INTO "change" VALUES(3,1,'photo',1,NULL,'{"id": 1, "hash": "399f72c19a473f8e584f3d42aa47556bd1527c0f6373c7392877d8ce7a97d5d4", "frame_ms": null, "path": "/photos/0.jpg", "relative_path": "../photos/0.jpg", "width": 560, "height": 380, "taken_at": "2025-03-10T10:00:00", "location": "Ridge", "latitude": null, "longitude": null, "pixel_hash": "ecc2507fb8468b3a3521c009a08dec87375ace0f7d01ddfdc11ac54e07178a1e", "utc_offset": null, "location_id": "", "clock_suspect": 0, "site_id": null, "uid": "fd2d941eabe2d1a8454f0be5"}');
INSERT INTO "change" VALUES(4,1,'sighting',1,NULL,'{"id": 1, "photo_id": 1, "encounter_id": 1, "individual_id": 1, "crop_key": "c62446b17ba001510087e788522d54bf", "box": null, "side": "", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Me", "decided_at": "2026-12-27T12:43:00+00:00", "confidence": null, "uid": "b435163d830e370d9a7fcc1e"}');
INSERT INTO "change" VALUES(5,1,'individual',2,NULL,'{"id": 2, "name": "K-2", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null, "born_on": null, "age_class": "", "mother_id": null, "uid": "9a3319f0305c2901f2869054"}');
INSERT INTO "change" VALUES(6,1,'encounter',2,NULL,'{"id": 2, "label": "", "uid": "3d52e15fc35b2b5d79368e4f"}');
INSERT INTO "change" VALUES(7,1,'photo',2,NULL,'{"id": 2, "hash": "f9fc32be60281334bf9890b5190c75850d31ee46abf1310ec3017758a7e31319", "frame_ms": null, "path": "/photos/1.jpg", "relative_path": "../photos/1.jpg", "width": 560, "height": 380, "taken_at": "2025-03-11T10:00:00", "location": "Lick", "latitude": null, "longitude": null, "pixel_hash": "0244138adca9f6fc08ddc293ada02e92df99606c627479beda9ad0e3d03de77b", "utc_offset": null, "location_id": "", "clock_suspect": 0, "site_id": null, "uid": "15b76337bf5e985c5a6550b4"}');
INSERT INTO "change" VALUES(8,1,'sighting',2,NULL,'{"id": 2, "photo_id": 2, "encounter_id": 2, "individual_id": 2, "crop_key": "cc05c08b8b0c0aa7feb29fa7b1c5b2e4", "box": null, "side": "", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Me", "decided_at": "2026-12-27T12:43:00+00:00", "confidence": null, "uid": "b9ba2de3fc079096aea3de06"}');
INSERT INTO "change" VALUES(9,1,'individual',3,NULL,'{"id": 3, "name": "K-3", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null, "born_on": null, "age_class": "", "mother_id": null, "uid": "b154c3c1ba0c5f25c95d9aa5"}');
INSERT INTO "change" VALUES(10,1,'encounter',3,NULL,'{"id": 3, "label": "", "uid": "b450de5ed41acf5112d74f6c"}');
INSERT INTO "change" VALUES(11,1,'photo',3,NULL,'{"id": 3, "hash": "43616aa4bd0a72cb09241a2f94bade999cf04a34b9357da6a9b83d2ac2f05cef", "frame_ms": null, "path": "/photos/2.jpg", "relative_path": "../photos/2.jpg", "width": 560, "height": 380, "taken_at": "2025-03-12T10:00:00", "location": "Ridge", "latitude": null, "longitude": null, "pixel_hash": "b13ae9c3ff6ca1111203074558e28b935271094fac1aa70165cb952570cd9087", "utc_offset": null, "location_id": "", "clock_suspect": 0, "site_id": null, "uid": "ab24bb26cd6f2f7ff9de3a4d"}');
INSERT INTO "change" VALUES(12,1,'sighting',3,NULL,'{"id": 3, "photo_id": 3, "encounter_id": 3, "individual_id": 3, "crop_key": "a1ea40c34123f00eccb943fd747bb60f", "box": null, "side": "", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Me", "decided_at": "2026-12-27T12:43:00+00:00", "confidence": null, "uid": "2fe31668d4e27b1e50a3afcf"}');
INSERT INTO "change" VALUES(13,2,'field',1,NULL,'{"id": 1, "name": "Weight", "type": "number", "choices": "", "uid": "5ddbd7600a9d0642f8c52c38"}');
INSERT INTO "change" VALUES(14,2,'detail',1,NULL,'{"id": 1, "individual_id": 1, "field_id": 1, "value": "510", "uid": "af02cc2b1e402bf462890c57"}');
INSERT INTO "change" VALUES(15,3,'site',1,NULL,'{"id": 1, "name": "Ridge", "latitude": null, "longitude": null, "notes": "", "other_names": "", "uid": "cae8bb1d5d8b3acba176cd4d"}');
INSERT INTO "change" VALUES(16,3,'site',1,'{"latitude": null, "longitude": null}','{"latitude": 1.0, "longitude": 36.0}');
INSERT INTO "change" VALUES(17,3,'camera_period',1,NULL,'{"id": 1, "site_id": 1, "camera": "", "started_at": "2025-03-01", "ended_at": "2025-03-30", "uid": "f1314a8027583fa8a3da752d"}');
INSERT INTO "change" VALUES(18,3,'site',2,NULL,'{"id": 2, "name": "Lick", "latitude": null, "longitude": null, "notes": "", "other_names": "", "uid": "d1701d8df992b08805508c8b"}');
INSERT INTO "change" VALUES(19,3,'site',2,'{"latitude": null, "longitude": null}','{"latitude": 1.2, "longitude": 36.0}');
INSERT INTO "change" VALUES(20,4,'individual',1,'{"name": "K-1"}','{"name": "Juno"}');
INSERT INTO "change" VALUES(21,5,'individual',2,'{"sex": ""}','{"sex": "female"}');
INSERT INTO "change" VALUES(22,6,'conflict',1,NULL,'{"id": 1, "kind": "individual", "row_id": 2, "cell": "sex", "value": "[\"male\"]", "stamps": "[[\"ced64a28b4452b83f6647871\", 18, 3]]", "who": "Colleague", "at": "2026-12-27T12:43:00+00:00", "is_ours": 0}');
INSERT INTO "change" VALUES(23,8,'sighting',3,'{"individual_id": 3}','{"individual_id": 1}');
INSERT INTO "change" VALUES(24,8,'individual',3,'{"id": 3, "name": "K-3", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null, "born_on": null, "age_class": "", "mother_id": null, "uid": "b154c3c1ba0c5f25c95d9aa5", "_into": "e3e7f1dfe8affd2e5904136f"}',NULL);
INSERT INTO "change" VALUES(25,8,'individual',1,'{"other_names": ""}','{"other_names": "K-3"}');
INSERT INTO "change" VALUES(26,9,'site',2,'{"id": 2, "name": "Lick", "latitude": 1.2, "longitude": 36.0, "notes": "", "other_names": "", "uid": "d1701d8df992b08805508c8b", "_into": "cae8bb1d5d8b3acba176cd4d"}',NULL);
INSERT INTO "change" VALUES(27,9,'site',1,'{"other_names": ""}','{"other_names": "Lick"}');
INSERT INTO "change" VALUES(28,9,'photo',1,'{"site_id": null}','{"site_id": 1}');
INSERT INTO "change" VALUES(29,9,'photo',2,'{"site_id": null, "location": "Lick"}','{"site_id": 1, "location": "Ridge"}');
INSERT INTO "change" VALUES(30,9,'photo',3,'{"site_id": null}','{"site_id": 1}');
INSERT INTO "change" VALUES(31,10,'individual',2,'{"name": "K-2"}','{"name": "Oops"}');
INSERT INTO "change" VALUES(32,11,'individual',2,'{"name": "Oops"}','{"name": "K-2"}');
CREATE TABLE checked (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        fault TEXT NOT NULL,
        individual_id INTEGER NOT NULL REFERENCES individual,
        other_individual_id INTEGER REFERENCES individual,
        sighting_id INTEGER REFERENCES sighting
    , uid TEXT);
CREATE TABLE conflict (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        row_id INTEGER NOT NULL,
        cell TEXT NOT NULL,
        value TEXT NOT NULL,
        stamps TEXT NOT NULL,
        who TEXT NOT NULL,
        at TEXT NOT NULL,
        is_ours INTEGER NOT NULL DEFAULT 0
    );
INSERT INTO "conflict" VALUES(1,'individual',2,'sex','["male"]','[["ced64a28b4452b83f6647871", 18, 3]]','Colleague','2026-12-27T12:43:00+00:00',0);
CREATE TABLE cover (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        individual_id INTEGER NOT NULL REFERENCES individual,
        side TEXT NOT NULL DEFAULT '',
        sighting_id INTEGER NOT NULL REFERENCES sighting
    , uid TEXT);
CREATE TABLE detail (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        individual_id INTEGER NOT NULL REFERENCES individual,
        field_id INTEGER NOT NULL REFERENCES field,
        value TEXT NOT NULL DEFAULT ''
    , uid TEXT);
INSERT INTO "detail" VALUES(1,1,1,'510','af02cc2b1e402bf462890c57');
CREATE TABLE encounter (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        label TEXT NOT NULL DEFAULT ''
    , uid TEXT);
INSERT INTO "encounter" VALUES(1,'','e51019a891825914c8a4405e');
INSERT INTO "encounter" VALUES(2,'','3d52e15fc35b2b5d79368e4f');
INSERT INTO "encounter" VALUES(3,'','b450de5ed41acf5112d74f6c');
CREATE TABLE field (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        type TEXT NOT NULL DEFAULT 'text' CHECK (type IN ('text', 'number', 'date', 'choice')),
        choices TEXT NOT NULL DEFAULT ''
    , uid TEXT);
INSERT INTO "field" VALUES(1,'Weight','number','','5ddbd7600a9d0642f8c52c38');
CREATE TABLE finding (
        id INTEGER PRIMARY KEY,
        fault TEXT NOT NULL,
        confidence REAL NOT NULL,
        sighting_id INTEGER NOT NULL,
        individual_id INTEGER NOT NULL,
        other_id INTEGER NOT NULL,
        other_individual_id INTEGER NOT NULL,
        part TEXT NOT NULL
    );
CREATE TABLE grouped (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        chosen TEXT,
        kept TEXT,
        proposed TEXT
    , uid TEXT);
CREATE TABLE history (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at TEXT NOT NULL,
        who TEXT NOT NULL,
        action TEXT NOT NULL,
        summary TEXT NOT NULL,
        models TEXT NOT NULL DEFAULT '',
        confidence REAL,
        target INTEGER REFERENCES history,
        origin TEXT NOT NULL DEFAULT ''
    , uid TEXT, unattended INTEGER NOT NULL DEFAULT 0, is_merge INTEGER NOT NULL DEFAULT 0, merge_id INTEGER REFERENCES history, outcome TEXT NOT NULL DEFAULT '');
INSERT INTO "history" VALUES(1,'2026-12-27T12:43:00+00:00','Me','enrol','Enrolled 3 photos','',NULL,NULL,'','26fe4d66a4b7e262ec9dab3d',0,0,NULL,'');
INSERT INTO "history" VALUES(2,'2026-12-27T12:43:00+00:00','Me','import','Imported the list herd.csv','',NULL,NULL,'','709140fc8a0d0eb3f2c4b1eb',0,0,NULL,'');
INSERT INTO "history" VALUES(3,'2026-12-27T12:43:00+00:00','Me','site','Imported 2 sites from sites.csv','',NULL,NULL,'','0e35434199a7b62e3715a883',0,0,NULL,'');
INSERT INTO "history" VALUES(4,'2026-12-27T12:43:00+00:00','Me','rename','Renamed K-1 to Juno','',NULL,NULL,'','27b041a3b407772b76c51931',0,0,NULL,'');
INSERT INTO "history" VALUES(5,'2026-12-27T12:43:00+00:00','Me','edit','Edited the details of K-2','',NULL,NULL,'','c56e4ad0ad16970db15d2f8f',0,0,NULL,'');
INSERT INTO "history" VALUES(6,'2026-12-27T12:43:00+00:00','Me','import','Merged in the catalogue theirs','',NULL,NULL,'','0c1d46e785adcf7cf896cf2a',0,1,NULL,'');
INSERT INTO "history" VALUES(7,'2026-12-27T12:43:00+00:00','Colleague','edit','Edited the details of K-2','',NULL,NULL,'theirs','ced64a28b4452b83f6647871',0,0,6,'conflict');
INSERT INTO "history" VALUES(8,'2026-12-27T12:43:00+00:00','Me','merge','Merged K-3 into Juno','',NULL,NULL,'','292c4472909cf4f390b82b9c',0,0,NULL,'');
INSERT INTO "history" VALUES(9,'2026-12-27T12:43:00+00:00','Me','site','Merged Lick into the site Ridge','',NULL,NULL,'','d49a436ca16d9441248bc52e',0,0,NULL,'');
INSERT INTO "history" VALUES(10,'2026-12-27T12:43:00+00:00','Me','rename','Renamed K-2 to Oops','',NULL,NULL,'','d7e74f3e895c81189c4e2c57',0,0,NULL,'');
INSERT INTO "history" VALUES(11,'2026-12-27T12:43:00+00:00','Me','undo','Undid: Renamed K-2 to Oops','',NULL,10,'','7adb4e69ada6013e2b52f08c',0,0,NULL,'');
CREATE TABLE imported_file (path TEXT PRIMARY KEY, relative_path TEXT NOT NULL);
INSERT INTO "imported_file" VALUES('/photos.csv','../photos.csv');
INSERT INTO "imported_file" VALUES('/herd.csv','../herd.csv');
INSERT INTO "imported_file" VALUES('/sites.csv','../sites.csv');
CREATE TABLE individual (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        sex TEXT NOT NULL DEFAULT '',
        species TEXT NOT NULL DEFAULT '',
        notes TEXT NOT NULL DEFAULT '',
        other_names TEXT NOT NULL DEFAULT '',
        retired_on TEXT
    , born_on TEXT, age_class TEXT NOT NULL DEFAULT '', mother_id INTEGER REFERENCES individual, uid TEXT);
INSERT INTO "individual" VALUES(1,'Juno','','','','K-3',NULL,NULL,'',NULL,'e3e7f1dfe8affd2e5904136f');
INSERT INTO "individual" VALUES(2,'K-2','female','','','',NULL,NULL,'',NULL,'9a3319f0305c2901f2869054');
CREATE TABLE last_audit (at TEXT NOT NULL, checked INTEGER NOT NULL, seeds INTEGER NOT NULL);
CREATE TABLE learned (history_id INTEGER NOT NULL REFERENCES history, steps TEXT NOT NULL);
INSERT INTO "learned" VALUES(6,'{"e2e5e90dad0341509aa5f7f1": 0, "4ed048de9d386c209b5b352c": 0, "ced64a28b4452b83f6647871": 18}');
CREATE TABLE left_behind (
        undo_id INTEGER NOT NULL REFERENCES history,
        later_id INTEGER NOT NULL REFERENCES history,
        sighting_id INTEGER NOT NULL,
        individual_id INTEGER NOT NULL
    );
CREATE TABLE likeness (sighting_id INTEGER PRIMARY KEY, crop_key TEXT NOT NULL, others TEXT NOT NULL);
CREATE TABLE lineage (
        id INTEGER PRIMARY KEY,
        history_id INTEGER NOT NULL REFERENCES history,
        after_change INTEGER NOT NULL,
        kind TEXT NOT NULL,
        uid TEXT NOT NULL,
        record TEXT NOT NULL
    );
INSERT INTO "lineage" VALUES(1,6,22,'individual','9a3319f0305c2901f2869054','{"aliases":[],"fate":false,"stamps":{"exists":[["c56e4ad0ad16970db15d2f8f",21,3],["ced64a28b4452b83f6647871",18,3]]}}');
CREATE TABLE opinion (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        who TEXT NOT NULL,
        at TEXT NOT NULL,
        about_name TEXT NOT NULL,
        agrees INTEGER NOT NULL,
        note TEXT NOT NULL DEFAULT '',
        other_name TEXT NOT NULL DEFAULT '',
        settled INTEGER NOT NULL DEFAULT 0
    , uid TEXT);
CREATE TABLE photo (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        hash TEXT NOT NULL,
        frame_ms INTEGER,
        path TEXT NOT NULL,
        relative_path TEXT NOT NULL,
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        taken_at TEXT,
        location TEXT NOT NULL DEFAULT '',
        latitude REAL,
        longitude REAL
    , pixel_hash TEXT, utc_offset INTEGER, location_id TEXT NOT NULL DEFAULT '', clock_suspect INTEGER NOT NULL DEFAULT 0, site_id INTEGER REFERENCES site, uid TEXT);
INSERT INTO "photo" VALUES(1,'399f72c19a473f8e584f3d42aa47556bd1527c0f6373c7392877d8ce7a97d5d4',NULL,'/photos/0.jpg','../photos/0.jpg',560,380,'2025-03-10T10:00:00','Ridge',NULL,NULL,'ecc2507fb8468b3a3521c009a08dec87375ace0f7d01ddfdc11ac54e07178a1e',NULL,'',0,1,'fd2d941eabe2d1a8454f0be5');
INSERT INTO "photo" VALUES(2,'f9fc32be60281334bf9890b5190c75850d31ee46abf1310ec3017758a7e31319',NULL,'/photos/1.jpg','../photos/1.jpg',560,380,'2025-03-11T10:00:00','Ridge',NULL,NULL,'0244138adca9f6fc08ddc293ada02e92df99606c627479beda9ad0e3d03de77b',NULL,'',0,1,'15b76337bf5e985c5a6550b4');
INSERT INTO "photo" VALUES(3,'43616aa4bd0a72cb09241a2f94bade999cf04a34b9357da6a9b83d2ac2f05cef',NULL,'/photos/2.jpg','../photos/2.jpg',560,380,'2025-03-12T10:00:00','Ridge',NULL,NULL,'b13ae9c3ff6ca1111203074558e28b935271094fac1aa70165cb952570cd9087',NULL,'',0,1,'ab24bb26cd6f2f7ff9de3a4d');
CREATE TABLE rejection (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        individual_id INTEGER NOT NULL REFERENCES individual
    , uid TEXT);
CREATE TABLE setting (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        value TEXT NOT NULL
    );
CREATE TABLE sighting (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        photo_id INTEGER NOT NULL REFERENCES photo,
        encounter_id INTEGER NOT NULL REFERENCES encounter,
        individual_id INTEGER REFERENCES individual,
        crop_key TEXT NOT NULL UNIQUE CHECK (length(crop_key) = 32 AND crop_key NOT GLOB '*[^0-9a-f]*'),
        box TEXT,
        side TEXT NOT NULL DEFAULT '',
        species TEXT NOT NULL DEFAULT '',
        status TEXT NOT NULL CHECK (status IN ('pending', 'confirmed', 'unusable')),
        is_seed INTEGER NOT NULL DEFAULT 0,
        decided_by TEXT,
        decided_at TEXT,
        confidence REAL, uid TEXT,
        CHECK ((status = 'confirmed') = (individual_id IS NOT NULL)),
        CHECK (status = 'confirmed' OR NOT is_seed)
    );
INSERT INTO "sighting" VALUES(1,1,1,1,'c62446b17ba001510087e788522d54bf',NULL,'','','confirmed',1,'Me','2026-12-27T12:43:00+00:00',NULL,'b435163d830e370d9a7fcc1e');
INSERT INTO "sighting" VALUES(2,2,2,2,'cc05c08b8b0c0aa7feb29fa7b1c5b2e4',NULL,'','','confirmed',1,'Me','2026-12-27T12:43:00+00:00',NULL,'b9ba2de3fc079096aea3de06');
INSERT INTO "sighting" VALUES(3,3,3,1,'a1ea40c34123f00eccb943fd747bb60f',NULL,'','','confirmed',1,'Me','2026-12-27T12:43:00+00:00',NULL,'2fe31668d4e27b1e50a3afcf');
CREATE TABLE site (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        latitude REAL,
        longitude REAL,
        notes TEXT NOT NULL DEFAULT '',
        other_names TEXT NOT NULL DEFAULT ''
    , uid TEXT);
INSERT INTO "site" VALUES(1,'Ridge',1.0,36.0,'','Lick','cae8bb1d5d8b3acba176cd4d');
CREATE TABLE suggestion (
        sighting_id INTEGER PRIMARY KEY,
        crop_key TEXT NOT NULL,
        candidates TEXT NOT NULL,
        models TEXT NOT NULL,
        revision INTEGER NOT NULL
    );
CREATE UNIQUE INDEX photo_content ON photo (hash, ifnull(frame_ms, -1));
CREATE INDEX encounter_label ON encounter (label);
CREATE INDEX sighting_photo ON sighting (photo_id);
CREATE INDEX sighting_encounter ON sighting (encounter_id);
CREATE INDEX sighting_individual ON sighting (individual_id);
CREATE INDEX sighting_status ON sighting (status);
CREATE VIEW seed AS SELECT * FROM sighting WHERE is_seed;
CREATE INDEX rejection_sighting ON rejection (sighting_id);
CREATE INDEX opinion_sighting ON opinion (sighting_id);
CREATE INDEX history_target ON history (target);
CREATE INDEX change_history ON change (history_id);
CREATE TRIGGER history_is_never_cut BEFORE DELETE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE INDEX camera_period_site ON camera_period (site_id);
CREATE INDEX photo_pixels ON photo (pixel_hash);
CREATE INDEX photo_site ON photo (site_id);
CREATE INDEX photo_path ON photo (path);
CREATE INDEX photo_relative_path ON photo (relative_path);
CREATE INDEX sighting_status_encounter ON sighting (status, encounter_id);
CREATE INDEX photo_time ON photo (taken_at);
CREATE INDEX individual_mother ON individual (mother_id);
CREATE INDEX rejection_individual ON rejection (individual_id);
CREATE INDEX cover_individual ON cover (individual_id);
CREATE INDEX cover_sighting ON cover (sighting_id);
CREATE INDEX detail_individual ON detail (individual_id);
CREATE INDEX detail_field ON detail (field_id);
CREATE INDEX grouped_sighting ON grouped (sighting_id);
CREATE INDEX grouped_label ON grouped (coalesce(chosen, kept, proposed));
CREATE INDEX checked_individual ON checked (individual_id);
CREATE INDEX checked_other_individual ON checked (other_individual_id);
CREATE INDEX checked_sighting ON checked (sighting_id);
CREATE INDEX conflict_row ON conflict (kind, row_id);
CREATE INDEX change_row ON change (kind, row_id);
CREATE TRIGGER history_is_never_edited BEFORE UPDATE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE UNIQUE INDEX photo_uid ON photo (uid);
CREATE TRIGGER photo_gets_a_uid AFTER INSERT ON photo WHEN new.uid IS NULL
                BEGIN UPDATE photo SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX individual_uid ON individual (uid);
CREATE TRIGGER individual_gets_a_uid AFTER INSERT ON individual WHEN new.uid IS NULL
                BEGIN UPDATE individual SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE INDEX encounter_uid ON encounter (uid);
CREATE TRIGGER encounter_gets_a_uid AFTER INSERT ON encounter WHEN new.uid IS NULL
                BEGIN UPDATE encounter SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX sighting_uid ON sighting (uid);
CREATE TRIGGER sighting_gets_a_uid AFTER INSERT ON sighting WHEN new.uid IS NULL
                BEGIN UPDATE sighting SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX rejection_uid ON rejection (uid);
CREATE TRIGGER rejection_gets_a_uid AFTER INSERT ON rejection WHEN new.uid IS NULL
                BEGIN UPDATE rejection SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX opinion_uid ON opinion (uid);
CREATE TRIGGER opinion_gets_a_uid AFTER INSERT ON opinion WHEN new.uid IS NULL
                BEGIN UPDATE opinion SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX site_uid ON site (uid);
CREATE TRIGGER site_gets_a_uid AFTER INSERT ON site WHEN new.uid IS NULL
                BEGIN UPDATE site SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX camera_period_uid ON camera_period (uid);
CREATE TRIGGER camera_period_gets_a_uid AFTER INSERT ON camera_period WHEN new.uid IS NULL
                BEGIN UPDATE camera_period SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX field_uid ON field (uid);
CREATE TRIGGER field_gets_a_uid AFTER INSERT ON field WHEN new.uid IS NULL
                BEGIN UPDATE field SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX detail_uid ON detail (uid);
CREATE TRIGGER detail_gets_a_uid AFTER INSERT ON detail WHEN new.uid IS NULL
                BEGIN UPDATE detail SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX cover_uid ON cover (uid);
CREATE TRIGGER cover_gets_a_uid AFTER INSERT ON cover WHEN new.uid IS NULL
                BEGIN UPDATE cover SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX grouped_uid ON grouped (uid);
CREATE TRIGGER grouped_gets_a_uid AFTER INSERT ON grouped WHEN new.uid IS NULL
                BEGIN UPDATE grouped SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
CREATE UNIQUE INDEX checked_uid ON checked (uid);
CREATE TRIGGER checked_gets_a_uid AFTER INSERT ON checked WHEN new.uid IS NULL
                BEGIN UPDATE checked SET uid = lower(hex(randomblob(12))) WHERE id = new.id; END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('individual',3);
INSERT INTO "sqlite_sequence" VALUES('history',11);
INSERT INTO "sqlite_sequence" VALUES('change',32);
INSERT INTO "sqlite_sequence" VALUES('encounter',3);
INSERT INTO "sqlite_sequence" VALUES('photo',3);
INSERT INTO "sqlite_sequence" VALUES('sighting',3);
INSERT INTO "sqlite_sequence" VALUES('field',1);
INSERT INTO "sqlite_sequence" VALUES('detail',1);
INSERT INTO "sqlite_sequence" VALUES('site',2);
INSERT INTO "sqlite_sequence" VALUES('camera_period',1);
INSERT INTO "sqlite_sequence" VALUES('conflict',1);
COMMIT;
PRAGMA application_id = 1346522180;
PRAGMA user_version = 2;
