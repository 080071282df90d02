-- A catalogue of format 1. It must open in every release, so it is never edited.
BEGIN TRANSACTION;
CREATE TABLE change (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        history_id INTEGER NOT NULL REFERENCES history,
        kind TEXT NOT NULL,
        row_id INTEGER NOT NULL,
        before TEXT,
        after TEXT
    );
INSERT INTO "change" VALUES(1,1,'individual',1,NULL,'{"id": 1, "name": "007", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null}');
INSERT INTO "change" VALUES(2,1,'encounter',1,NULL,'{"id": 1, "label": ""}');
INSERT INTO "change" VALUES(3,1,'photo',1,NULL,'{"id": 1, "hash": "780703a0896c9c4a881442b1a32363811225d68821900dc8dbc66f184a5c249c", "frame_ms": null, "path": "/photos/a.jpg", "relative_path": "../a.jpg", "width": 81, "height": 70, "taken_at": null, "location": "", "latitude": null, "longitude": null}');
INSERT INTO "change" VALUES(4,1,'sighting',1,NULL,'{"id": 1, "photo_id": 1, "encounter_id": 1, "individual_id": 1, "crop_key": "aede5a4a0d3e96c340503ee892fca199", "box": null, "side": "", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Tester", "decided_at": "2026-12-25T21:00:34+00:00", "confidence": null}');
INSERT INTO "change" VALUES(5,1,'individual',2,NULL,'{"id": 2, "name": "7", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null}');
INSERT INTO "change" VALUES(6,1,'encounter',2,NULL,'{"id": 2, "label": ""}');
INSERT INTO "change" VALUES(7,1,'photo',2,NULL,'{"id": 2, "hash": "7dc6460879a4e856bb0c8056b062fcb990a0f0bfccb2da48196ca1e56abdf502", "frame_ms": null, "path": "/photos/b.jpg", "relative_path": "../b.jpg", "width": 82, "height": 70, "taken_at": "2025-03-31T00:00:00", "location": "Barn", "latitude": null, "longitude": null}');
INSERT INTO "change" VALUES(8,1,'sighting',2,NULL,'{"id": 2, "photo_id": 2, "encounter_id": 2, "individual_id": 2, "crop_key": "688b66214e4af377f77a2aa798349c44", "box": "[5, 6, 60, 50]", "side": "left", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Tester", "decided_at": "2026-12-25T21:00:34+00:00", "confidence": null}');
INSERT INTO "change" VALUES(9,1,'encounter',3,NULL,'{"id": 3, "label": ""}');
INSERT INTO "change" VALUES(10,1,'photo',3,NULL,'{"id": 3, "hash": "fb4ffd86fda5e24db465ae46e2f9188be7163da3ac960415acedc0d6174824fb", "frame_ms": null, "path": "/photos/c.jpg", "relative_path": "../c.jpg", "width": 83, "height": 70, "taken_at": null, "location": "", "latitude": null, "longitude": null}');
INSERT INTO "change" VALUES(11,1,'sighting',3,NULL,'{"id": 3, "photo_id": 3, "encounter_id": 3, "individual_id": null, "crop_key": "51e4e340a0092a9f7d36605fd0856756", "box": null, "side": "", "species": "", "status": "pending", "is_seed": 0, "decided_by": null, "decided_at": null, "confidence": null}');
INSERT INTO "change" VALUES(12,2,'setting',1,NULL,'{"id": 1, "name": "threshold", "value": "0.7"}');
INSERT INTO "change" VALUES(13,3,'opinion',1,NULL,'{"id": 1, "sighting_id": 2, "who": "Tester", "at": "2026-12-25T21:00:34+00:00", "about_name": "7", "agrees": 1, "note": "Same blaze", "other_name": "", "settled": 0}');
INSERT INTO "change" VALUES(14,4,'rejection',1,NULL,'{"id": 1, "sighting_id": 3, "individual_id": 1}');
INSERT INTO "change" VALUES(15,5,'sighting',2,'{"individual_id": 2}','{"individual_id": 1}');
INSERT INTO "change" VALUES(16,5,'individual',2,'{"id": 2, "name": "7", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null}',NULL);
INSERT INTO "change" VALUES(17,5,'individual',1,'{"other_names": ""}','{"other_names": "7"}');
CREATE TABLE encounter (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        label TEXT NOT NULL DEFAULT ''
    );
INSERT INTO "encounter" VALUES(1,'');
INSERT INTO "encounter" VALUES(2,'');
INSERT INTO "encounter" VALUES(3,'');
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
    );
INSERT INTO "history" VALUES(1,'2026-12-25T21:00:33+00:00','Tester','import','Imported 3 photos','',NULL,NULL,'');
INSERT INTO "history" VALUES(2,'2026-12-25T21:00:34+00:00','Tester','setting','Set the threshold to 70%','',NULL,NULL,'');
INSERT INTO "history" VALUES(3,'2026-12-25T21:00:34+00:00','Tester','opinion','Agreed with a photo of 7: Same blaze','',NULL,NULL,'');
INSERT INTO "history" VALUES(4,'2026-12-25T21:00:34+00:00','Tester','reject','Ruled out 007 for 1 photo','',NULL,NULL,'');
INSERT INTO "history" VALUES(5,'2026-12-25T21:00:34+00:00','Tester','merge','Merged 7 into 007','',NULL,NULL,'');
CREATE TABLE individual (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        sex TEXT NOT NULL DEFAULT '',
        species TEXT NOT NULL DEFAULT '',
        notes TEXT NOT NULL DEFAULT '',
        other_names TEXT NOT NULL DEFAULT '',
        retired_on TEXT
    );
INSERT INTO "individual" VALUES(1,'007','','','','7',NULL);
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
    );
INSERT INTO "opinion" VALUES(1,2,'Tester','2026-12-25T21:00:34+00:00','7',1,'Same blaze','',0);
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
    );
INSERT INTO "photo" VALUES(1,'780703a0896c9c4a881442b1a32363811225d68821900dc8dbc66f184a5c249c',NULL,'/photos/a.jpg','../a.jpg',81,70,NULL,'',NULL,NULL);
INSERT INTO "photo" VALUES(2,'7dc6460879a4e856bb0c8056b062fcb990a0f0bfccb2da48196ca1e56abdf502',NULL,'/photos/b.jpg','../b.jpg',82,70,'2025-03-31T00:00:00','Barn',NULL,NULL);
INSERT INTO "photo" VALUES(3,'fb4ffd86fda5e24db465ae46e2f9188be7163da3ac960415acedc0d6174824fb',NULL,'/photos/c.jpg','../c.jpg',83,70,NULL,'',NULL,NULL);
CREATE TABLE rejection (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        individual_id INTEGER NOT NULL REFERENCES individual
    );
INSERT INTO "rejection" VALUES(1,3,1);
CREATE TABLE setting (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        value TEXT NOT NULL
    );
INSERT INTO "setting" VALUES(1,'threshold','0.7');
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
        confidence REAL,
        CHECK ((status = 'confirmed') = (individual_id IS NOT NULL)),
        CHECK (status = 'confirmed' OR NOT is_seed)
    );
INSERT INTO "sighting" VALUES(1,1,1,1,'aede5a4a0d3e96c340503ee892fca199',NULL,'','','confirmed',1,'Tester','2026-12-25T21:00:34+00:00',NULL);
INSERT INTO "sighting" VALUES(2,2,2,1,'688b66214e4af377f77a2aa798349c44','[5, 6, 60, 50]','left','','confirmed',1,'Tester','2026-12-25T21:00:34+00:00',NULL);
INSERT INTO "sighting" VALUES(3,3,3,NULL,'51e4e340a0092a9f7d36605fd0856756',NULL,'','','pending',0,NULL,NULL,NULL);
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
CREATE TRIGGER history_is_never_edited BEFORE UPDATE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER history_is_never_cut BEFORE DELETE ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('individual',2);
INSERT INTO "sqlite_sequence" VALUES('history',5);
INSERT INTO "sqlite_sequence" VALUES('change',17);
INSERT INTO "sqlite_sequence" VALUES('encounter',3);
INSERT INTO "sqlite_sequence" VALUES('photo',3);
INSERT INTO "sqlite_sequence" VALUES('sighting',3);
INSERT INTO "sqlite_sequence" VALUES('setting',1);
INSERT INTO "sqlite_sequence" VALUES('opinion',1);
INSERT INTO "sqlite_sequence" VALUES('rejection',1);
COMMIT;
PRAGMA application_id = 1346522180;
PRAGMA user_version = 1;
