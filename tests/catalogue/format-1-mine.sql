BEGIN TRANSACTION;
CREATE TABLE change (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        history_id INTEGER NOT NULL REFERENCES history,
        kind TEXT NOT NULL,
        row_id INTEGER NOT NULL,
        before TEXT,
        after TEXT
    );
INSERT INTO "change" VALUES(1,1,'individual',1,NULL,'{"id": 1, "name": "Bella", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null}');
INSERT INTO "change" VALUES(2,1,'encounter',1,NULL,'{"id": 1, "label": ""}');
INSERT INTO "change" VALUES(3,1,'photo',1,NULL,'{"id": 1, "hash": "d0fe2e181bfd8500e5c7f9c5bf7128a8909ec452b331a691dd7e5c559f64b013", "frame_ms": null, "path": "/photos/0.jpg", "relative_path": "../0.jpg", "width": 80, "height": 70, "taken_at": null, "location": "", "latitude": null, "longitude": null}');
INSERT INTO "change" VALUES(4,1,'sighting',1,NULL,'{"id": 1, "photo_id": 1, "encounter_id": 1, "individual_id": 1, "crop_key": "17c45c7709f202ada186083553138c9d", "box": null, "side": "", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Ann", "decided_at": "2026-12-26T16:54:37+00:00", "confidence": null}');
INSERT INTO "change" VALUES(5,1,'individual',2,NULL,'{"id": 2, "name": "Daisy", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null}');
INSERT INTO "change" VALUES(6,1,'encounter',2,NULL,'{"id": 2, "label": ""}');
INSERT INTO "change" VALUES(7,1,'photo',2,NULL,'{"id": 2, "hash": "780703a0896c9c4a881442b1a32363811225d68821900dc8dbc66f184a5c249c", "frame_ms": null, "path": "/photos/1.jpg", "relative_path": "../1.jpg", "width": 81, "height": 70, "taken_at": null, "location": "", "latitude": null, "longitude": null}');
INSERT INTO "change" VALUES(8,1,'sighting',2,NULL,'{"id": 2, "photo_id": 2, "encounter_id": 2, "individual_id": 2, "crop_key": "aede5a4a0d3e96c340503ee892fca199", "box": null, "side": "", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Ann", "decided_at": "2026-12-26T16:54:37+00:00", "confidence": null}');
INSERT INTO "change" VALUES(9,1,'individual',3,NULL,'{"id": 3, "name": "Rosie", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null}');
INSERT INTO "change" VALUES(10,1,'encounter',3,NULL,'{"id": 3, "label": ""}');
INSERT INTO "change" VALUES(11,1,'photo',3,NULL,'{"id": 3, "hash": "7dc6460879a4e856bb0c8056b062fcb990a0f0bfccb2da48196ca1e56abdf502", "frame_ms": null, "path": "/photos/2.jpg", "relative_path": "../2.jpg", "width": 82, "height": 70, "taken_at": null, "location": "", "latitude": null, "longitude": null}');
INSERT INTO "change" VALUES(12,1,'sighting',3,NULL,'{"id": 3, "photo_id": 3, "encounter_id": 3, "individual_id": 3, "crop_key": "ee69e6986799dc8d679701ca27423086", "box": null, "side": "", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Ann", "decided_at": "2026-12-26T16:54:37+00:00", "confidence": null}');
INSERT INTO "change" VALUES(13,2,'individual',4,NULL,'{"id": 4, "name": "Molly", "sex": "", "species": "", "notes": "", "other_names": "", "retired_on": null}');
INSERT INTO "change" VALUES(14,2,'opinion',1,NULL,'{"id": 1, "sighting_id": 3, "who": "Bob", "at": "2026-12-26T16:54:37+00:00", "about_name": "Rosie", "agrees": 0, "note": "It is Bella in theirs.", "other_name": "Bella", "settled": 0}');
INSERT INTO "change" VALUES(15,2,'encounter',4,NULL,'{"id": 4, "label": ""}');
INSERT INTO "change" VALUES(16,2,'photo',4,NULL,'{"id": 4, "hash": "fb4ffd86fda5e24db465ae46e2f9188be7163da3ac960415acedc0d6174824fb", "frame_ms": null, "path": "/photos/3.jpg", "relative_path": "../3.jpg", "width": 83, "height": 70, "taken_at": null, "location": "", "latitude": null, "longitude": null}');
INSERT INTO "change" VALUES(17,2,'sighting',4,NULL,'{"id": 4, "photo_id": 4, "encounter_id": 4, "individual_id": 4, "crop_key": "51e4e340a0092a9f7d36605fd0856756", "box": null, "side": "", "species": "", "status": "confirmed", "is_seed": 1, "decided_by": "Bob", "decided_at": "2026-12-26T16:54:37+00:00", "confidence": null}');
CREATE TABLE encounter (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        label TEXT NOT NULL DEFAULT ''
    );
INSERT INTO "encounter" VALUES(1,'');
INSERT INTO "encounter" VALUES(2,'');
INSERT INTO "encounter" VALUES(3,'');
INSERT INTO "encounter" VALUES(4,'');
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
INSERT INTO "history" VALUES(1,'2026-12-26T16:54:37+00:00','Ann','enrol','Enrolled 3 photos','',NULL,NULL,'');
INSERT INTO "history" VALUES(2,'2026-12-26T16:54:37+00:00','Ann','import','Merged in the catalogue theirs','',NULL,NULL,'');
INSERT INTO "history" VALUES(3,'2026-12-26T16:54:37+00:00','Bob','enrol','Enrolled 4 photos','',NULL,NULL,'theirs');
CREATE TABLE individual (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE,
        sex TEXT NOT NULL DEFAULT '',
        species TEXT NOT NULL DEFAULT '',
        notes TEXT NOT NULL DEFAULT '',
        other_names TEXT NOT NULL DEFAULT '',
        retired_on TEXT
    );
INSERT INTO "individual" VALUES(1,'Bella','','','','',NULL);
INSERT INTO "individual" VALUES(2,'Daisy','','','','',NULL);
INSERT INTO "individual" VALUES(3,'Rosie','','','','',NULL);
INSERT INTO "individual" VALUES(4,'Molly','','','','',NULL);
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
INSERT INTO "opinion" VALUES(1,3,'Bob','2026-12-26T16:54:37+00:00','Rosie',0,'It is Bella in theirs.','Bella',0);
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
INSERT INTO "photo" VALUES(1,'d0fe2e181bfd8500e5c7f9c5bf7128a8909ec452b331a691dd7e5c559f64b013',NULL,'/photos/0.jpg','../0.jpg',80,70,NULL,'',NULL,NULL);
INSERT INTO "photo" VALUES(2,'780703a0896c9c4a881442b1a32363811225d68821900dc8dbc66f184a5c249c',NULL,'/photos/1.jpg','../1.jpg',81,70,NULL,'',NULL,NULL);
INSERT INTO "photo" VALUES(3,'7dc6460879a4e856bb0c8056b062fcb990a0f0bfccb2da48196ca1e56abdf502',NULL,'/photos/2.jpg','../2.jpg',82,70,NULL,'',NULL,NULL);
INSERT INTO "photo" VALUES(4,'fb4ffd86fda5e24db465ae46e2f9188be7163da3ac960415acedc0d6174824fb',NULL,'/photos/3.jpg','../3.jpg',83,70,NULL,'',NULL,NULL);
CREATE TABLE rejection (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        sighting_id INTEGER NOT NULL REFERENCES sighting,
        individual_id INTEGER NOT NULL REFERENCES individual
    );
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
        confidence REAL,
        CHECK ((status = 'confirmed') = (individual_id IS NOT NULL)),
        CHECK (status = 'confirmed' OR NOT is_seed)
    );
INSERT INTO "sighting" VALUES(1,1,1,1,'17c45c7709f202ada186083553138c9d',NULL,'','','confirmed',1,'Ann','2026-12-26T16:54:37+00:00',NULL);
INSERT INTO "sighting" VALUES(2,2,2,2,'aede5a4a0d3e96c340503ee892fca199',NULL,'','','confirmed',1,'Ann','2026-12-26T16:54:37+00:00',NULL);
INSERT INTO "sighting" VALUES(3,3,3,3,'ee69e6986799dc8d679701ca27423086',NULL,'','','confirmed',1,'Ann','2026-12-26T16:54:37+00:00',NULL);
INSERT INTO "sighting" VALUES(4,4,4,4,'51e4e340a0092a9f7d36605fd0856756',NULL,'','','confirmed',1,'Bob','2026-12-26T16:54:37+00:00',NULL);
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
INSERT INTO "sqlite_sequence" VALUES('individual',4);
INSERT INTO "sqlite_sequence" VALUES('history',3);
INSERT INTO "sqlite_sequence" VALUES('change',17);
INSERT INTO "sqlite_sequence" VALUES('encounter',4);
INSERT INTO "sqlite_sequence" VALUES('photo',4);
INSERT INTO "sqlite_sequence" VALUES('sighting',4);
INSERT INTO "sqlite_sequence" VALUES('opinion',1);
COMMIT;
PRAGMA application_id = 1346522180;
PRAGMA user_version = 1;
