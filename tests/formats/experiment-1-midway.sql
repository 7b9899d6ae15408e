-- Five simulated people in lab.FORK, four of them in mid-study. Person N's token is the digit N, 48 times.
-- rescue_ms became 300 before the third came, and the text of the condition calm changed before the fifth.
BEGIN TRANSACTION;
CREATE TABLE events (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    n INTEGER NOT NULL, page INTEGER NOT NULL, received_at REAL NOT NULL, event TEXT NOT NULL,
    PRIMARY KEY (participant, n)
) WITHOUT ROWID;
INSERT INTO "events" VALUES(1,0,0,1799181281.5722895,'{"n":0,"page":0,"type":"start","date_ms":1.0}');
INSERT INTO "events" VALUES(1,1,0,1799181281.5722895,'{"n":1,"page":0,"type":"action","action":"(explore r2c3 room3)","time_ms":0.0,"clock_ms":0.0}');
INSERT INTO "events" VALUES(1,2,0,1799181281.5722895,'{"n":2,"page":0,"type":"action","action":"(explore r2c3 room4)","time_ms":0.0,"clock_ms":0.0}');
INSERT INTO "events" VALUES(1,3,0,1799181281.5722895,'{"n":3,"page":0,"type":"action","action":"(move left r2c3 r2c2)","time_ms":100.0,"clock_ms":100.0}');
INSERT INTO "events" VALUES(1,4,0,1799181281.5722895,'{"n":4,"page":0,"type":"action","action":"(rescue r2c2 room3)","time_ms":900.0,"clock_ms":1000.0}');
INSERT INTO "events" VALUES(1,5,0,1799181281.5722895,'{"n":5,"page":0,"type":"action","action":"(move right r2c2 r2c3)","time_ms":100.0,"clock_ms":1100.0}');
INSERT INTO "events" VALUES(1,6,0,1799181281.5722895,'{"n":6,"page":0,"type":"action","action":"(move right r2c3 r2c4)","time_ms":100.0,"clock_ms":1200.0}');
INSERT INTO "events" VALUES(1,7,0,1799181281.5722895,'{"n":7,"page":0,"type":"action","action":"(move right r2c4 r2c5)","time_ms":100.0,"clock_ms":1300.0}');
INSERT INTO "events" VALUES(1,8,0,1799181281.5722895,'{"n":8,"page":0,"type":"action","action":"(rescue r2c5 room4)","time_ms":900.0,"clock_ms":2200.0}');
INSERT INTO "events" VALUES(1,9,0,1799181281.5722895,'{"n":9,"page":0,"type":"end","time_ms":0.0,"clock_ms":2200.0,"outcome":"solved"}');
INSERT INTO "events" VALUES(2,0,0,1799181281.576582,'{"n":0,"page":0,"type":"start","date_ms":1.0}');
INSERT INTO "events" VALUES(2,1,0,1799181281.576582,'{"n":1,"page":0,"type":"action","action":"(explore r2c3 room3)","time_ms":0.0,"clock_ms":0.0}');
INSERT INTO "events" VALUES(2,2,0,1799181281.576582,'{"n":2,"page":0,"type":"action","action":"(explore r2c3 room4)","time_ms":0.0,"clock_ms":0.0}');
INSERT INTO "events" VALUES(2,3,0,1799181281.576582,'{"n":3,"page":0,"type":"action","action":"(move left r2c3 r2c2)","time_ms":100.0,"clock_ms":100.0}');
INSERT INTO "events" VALUES(2,4,0,1799181281.576582,'{"n":4,"page":0,"type":"action","action":"(rescue r2c2 room3)","time_ms":900.0,"clock_ms":1000.0}');
INSERT INTO "events" VALUES(3,0,0,1799181282.4409699,'{"n":0,"page":0,"type":"start","date_ms":1.0}');
INSERT INTO "events" VALUES(3,1,0,1799181282.4409699,'{"n":1,"page":0,"type":"action","action":"(explore r2c3 room3)","time_ms":0.0,"clock_ms":0.0}');
INSERT INTO "events" VALUES(3,2,0,1799181282.4409699,'{"n":2,"page":0,"type":"action","action":"(explore r2c3 room4)","time_ms":0.0,"clock_ms":0.0}');
INSERT INTO "events" VALUES(3,3,0,1799181282.4409699,'{"n":3,"page":0,"type":"action","action":"(move left r2c3 r2c2)","time_ms":100.0,"clock_ms":100.0}');
CREATE TABLE experiment (id TEXT NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL);
INSERT INTO "experiment" VALUES('5efa2794b7554598b4aba0fa733912eb','rescue','Fork');
CREATE TABLE participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT, token_hash TEXT NOT NULL UNIQUE, consented_at REAL NOT NULL,
    condition TEXT NOT NULL, platform_id TEXT NOT NULL, parameters TEXT NOT NULL, completion_url TEXT NOT NULL,
    consent_text TEXT NOT NULL, pages TEXT NOT NULL
);
INSERT INTO "participants" VALUES(1,'2f7a94061bcae6ad71b715e98292ad4f73539c949f7a533031ab02b0bd460fce',1799181279.0692322,'calm','id1','{"PROLIFIC_PID": "id1"}','','May we?','[{"type": "trial", "title": "", "text": "Take your time.", "total": 1, "practice": false, "task": 1, "number": 1}]');
INSERT INTO "participants" VALUES(2,'8ec6f8d21dddcc30758f1ce69a0de3c536e6b9a795cc54f9c61a53adf12288d6',1799181281.5747721,'rushed','id2','{"PROLIFIC_PID": "id2"}','','May we?','[{"type": "trial", "title": "", "text": "Hurry.", "total": 1, "practice": false, "task": 1, "number": 1}]');
INSERT INTO "participants" VALUES(3,'f8300e97ac14843c50965f2334e0ef11e743565f780386a69b7cff9fa7886888',1799181282.438591,'calm','id3','{"PROLIFIC_PID": "id3"}','','May we?','[{"type": "trial", "title": "", "text": "Take your time.", "total": 1, "practice": false, "task": 2, "number": 1}]');
INSERT INTO "participants" VALUES(4,'71f38211876fbd219b32555699a2e01f57c37bfd8e6490b7ae1f04d831efb87c',1799181282.4425585,'rushed','id4','{"PROLIFIC_PID": "id4"}','','May we?','[{"type": "trial", "title": "", "text": "Hurry.", "total": 1, "practice": false, "task": 2, "number": 1}]');
INSERT INTO "participants" VALUES(5,'2e6819bf594922d6355cca9a88070cab4f51a8a5dbd18a935df6c252d5650db8',1799181283.3079145,'calm','id5','{"PROLIFIC_PID": "id5"}','','May we?','[{"type": "trial", "title": "", "text": "No rush.", "total": 1, "practice": false, "task": 2, "number": 1}]');
CREATE TABLE progress (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    slot INTEGER NOT NULL, seen_at REAL NOT NULL, finished INTEGER NOT NULL, state TEXT NOT NULL
);
INSERT INTO "progress" VALUES(1,0,1799181281.5722895,1,'{"events": 10, "page": 1, "atoms": null, "clock_ms": 0, "answered": false, "attempts": 0}');
INSERT INTO "progress" VALUES(2,1,1799181281.576582,0,'{"events": 5, "page": 0, "atoms": [3, 10, 11, 12, 13, 16, 19], "clock_ms": 1000.0, "answered": false, "attempts": 0}');
INSERT INTO "progress" VALUES(3,2,1799181282.4409699,0,'{"events": 4, "page": 0, "atoms": [3, 10, 11, 12, 13, 18, 19], "clock_ms": 100.0, "answered": false, "attempts": 0}');
INSERT INTO "progress" VALUES(4,3,1799181282.4425585,0,'{"events": 0, "page": 0, "atoms": null, "clock_ms": 0, "answered": false, "attempts": 0}');
INSERT INTO "progress" VALUES(5,4,1799181283.3079145,0,'{"events": 0, "page": 0, "atoms": null, "clock_ms": 0, "answered": false, "attempts": 0}');
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL, domain TEXT NOT NULL, problem TEXT NOT NULL, drawing TEXT NOT NULL, playable TEXT NOT NULL
);
INSERT INTO "tasks" VALUES(1,'42a83e40a469cdd211ed4fe20bf85427cc1f6e9f534096f7f8ac74455917d504','fork','; Search and rescue. A room is explored from any cell that sees it, and only then can its victim be rescued.
; Walls are simply not cells. No action reads (centre ?cell ?room): it is where an agent expects an unseen victim.
(define (domain rescue)
  (:requirements :strips :typing)
  (:types cell - object direction - object room - object)
  (:predicates
    (at ?cell - cell)
    (adjacent ?direction - direction ?from - cell ?to - cell)
    (in-room ?cell - cell ?room - room)
    (centre ?cell - cell ?room - room)
    (sees ?cell - cell ?room - room)
    (hidden ?room - room)
    (explored ?room - room)
    (victim-at ?cell - cell)
    (saved ?cell - cell))
  (:action move
    :parameters (?direction - direction ?from - cell ?to - cell)
    :precondition (and (at ?from) (adjacent ?direction ?from ?to))
    :effect (and (at ?to) (not (at ?from))))
  (:action explore
    :parameters (?cell - cell ?room - room)
    :precondition (and (at ?cell) (sees ?cell ?room) (hidden ?room))
    :effect (and (explored ?room) (not (hidden ?room))))
  (:action rescue
    :parameters (?cell - cell ?room - room)
    :precondition (and (at ?cell) (victim-at ?cell) (in-room ?cell ?room) (explored ?room))
    :effect (and (saved ?cell) (not (victim-at ?cell)))))
','; time: 20
; ?####?
; .VS.V.
(define (problem rescue-fork)
  (:domain rescue)
  (:objects r1c1 r1c6 r2c1 r2c2 r2c3 r2c4 r2c5 r2c6 - cell
    down left right up - direction
    room1 room2 room3 room4 - room)
  (:init
    (adjacent down r1c1 r2c1)
    (adjacent down r1c6 r2c6)
    (adjacent left r2c2 r2c1)
    (adjacent left r2c3 r2c2)
    (adjacent left r2c4 r2c3)
    (adjacent left r2c5 r2c4)
    (adjacent left r2c6 r2c5)
    (adjacent right r2c1 r2c2)
    (adjacent right r2c2 r2c3)
    (adjacent right r2c3 r2c4)
    (adjacent right r2c4 r2c5)
    (adjacent right r2c5 r2c6)
    (adjacent up r2c1 r1c1)
    (adjacent up r2c6 r1c6)
    (at r2c3)
    (centre r1c1 room1)
    (centre r1c6 room2)
    (centre r2c2 room3)
    (centre r2c5 room4)
    (hidden room1)
    (hidden room2)
    (hidden room3)
    (hidden room4)
    (in-room r1c1 room1)
    (in-room r1c6 room2)
    (in-room r2c2 room3)
    (in-room r2c5 room4)
    (sees r1c1 room1)
    (sees r1c6 room2)
    (sees r2c1 room1)
    (sees r2c1 room3)
    (sees r2c1 room4)
    (sees r2c2 room3)
    (sees r2c2 room4)
    (sees r2c3 room3)
    (sees r2c3 room4)
    (sees r2c4 room3)
    (sees r2c4 room4)
    (sees r2c5 room3)
    (sees r2c5 room4)
    (sees r2c6 room2)
    (sees r2c6 room3)
    (sees r2c6 room4)
    (victim-at r2c2)
    (victim-at r2c5))
  (:goal (and (saved r2c2) (saved r2c5))))
','time: 20
?####?
.VS.V.
','{"name":"fork","kind":"rescue","definition":{"maze":"time: 20\n?####?\n.VS.V."},"initial":[4,12,13,14,15,18,19],"goal":[16,17],"actions":[{"name":"(explore r1c1 room1)","needs":[0,12],"adds":[8],"deletes":[12],"after_ms":0},{"name":"(explore r1c6 room2)","needs":[1,13],"adds":[9],"deletes":[13],"after_ms":0},{"name":"(explore r2c1 room1)","needs":[2,12],"adds":[8],"deletes":[12],"after_ms":0},{"name":"(explore r2c1 room3)","needs":[2,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c1 room4)","needs":[2,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c2 room3)","needs":[3,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c2 room4)","needs":[3,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c3 room3)","needs":[4,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c3 room4)","needs":[4,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c4 room3)","needs":[5,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c4 room4)","needs":[5,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c5 room3)","needs":[6,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c5 room4)","needs":[6,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c6 room2)","needs":[7,13],"adds":[9],"deletes":[13],"after_ms":0},{"name":"(explore r2c6 room3)","needs":[7,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c6 room4)","needs":[7,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(move down r1c1 r2c1)","needs":[0],"adds":[2],"deletes":[0],"input":"down"},{"name":"(move down r1c6 r2c6)","needs":[1],"adds":[7],"deletes":[1],"input":"down"},{"name":"(move left r2c2 r2c1)","needs":[3],"adds":[2],"deletes":[3],"input":"left"},{"name":"(move left r2c3 r2c2)","needs":[4],"adds":[3],"deletes":[4],"input":"left"},{"name":"(move left r2c4 r2c3)","needs":[5],"adds":[4],"deletes":[5],"input":"left"},{"name":"(move left r2c5 r2c4)","needs":[6],"adds":[5],"deletes":[6],"input":"left"},{"name":"(move left r2c6 r2c5)","needs":[7],"adds":[6],"deletes":[7],"input":"left"},{"name":"(move right r2c1 r2c2)","needs":[2],"adds":[3],"deletes":[2],"input":"right"},{"name":"(move right r2c2 r2c3)","needs":[3],"adds":[4],"deletes":[3],"input":"right"},{"name":"(move right r2c3 r2c4)","needs":[4],"adds":[5],"deletes":[4],"input":"right"},{"name":"(move right r2c4 r2c5)","needs":[5],"adds":[6],"deletes":[5],"input":"right"},{"name":"(move right r2c5 r2c6)","needs":[6],"adds":[7],"deletes":[6],"input":"right"},{"name":"(move up r2c1 r1c1)","needs":[2],"adds":[0],"deletes":[2],"input":"up"},{"name":"(move up r2c6 r1c6)","needs":[7],"adds":[1],"deletes":[7],"input":"up"},{"name":"(rescue r2c2 room3)","needs":[3,10,18],"adds":[16],"deletes":[18],"after_ms":900},{"name":"(rescue r2c5 room4)","needs":[6,11,19],"adds":[17],"deletes":[19],"after_ms":900}],"limit_ms":20000.0,"size":[2,6],"floor":[[1,1],[1,6],[2,1],[2,2],[2,3],[2,4],[2,5],[2,6]],"looks":{"0":{"look":"player","cells":[[1,1]]},"1":{"look":"player","cells":[[1,6]]},"2":{"look":"player","cells":[[2,1]]},"3":{"look":"player","cells":[[2,2]]},"4":{"look":"player","cells":[[2,3]]},"5":{"look":"player","cells":[[2,4]]},"6":{"look":"player","cells":[[2,5]]},"7":{"look":"player","cells":[[2,6]]},"12":{"look":"hidden","cells":[[1,1]]},"13":{"look":"hidden","cells":[[1,6]]},"14":{"look":"hidden","cells":[[2,2]]},"15":{"look":"hidden","cells":[[2,5]]},"16":{"look":"saved","cells":[[2,2]]},"17":{"look":"saved","cells":[[2,5]]},"18":{"look":"victim","cells":[[2,2]]},"19":{"look":"victim","cells":[[2,5]]}}}');
INSERT INTO "tasks" VALUES(2,'b86bdf3ee17ce7a4bca410098535094a04fd5c2410f23f1978d11a711fc58b44','fork','; Search and rescue. A room is explored from any cell that sees it, and only then can its victim be rescued.
; Walls are simply not cells. No action reads (centre ?cell ?room): it is where an agent expects an unseen victim.
(define (domain rescue)
  (:requirements :strips :typing)
  (:types cell - object direction - object room - object)
  (:predicates
    (at ?cell - cell)
    (adjacent ?direction - direction ?from - cell ?to - cell)
    (in-room ?cell - cell ?room - room)
    (centre ?cell - cell ?room - room)
    (sees ?cell - cell ?room - room)
    (hidden ?room - room)
    (explored ?room - room)
    (victim-at ?cell - cell)
    (saved ?cell - cell))
  (:action move
    :parameters (?direction - direction ?from - cell ?to - cell)
    :precondition (and (at ?from) (adjacent ?direction ?from ?to))
    :effect (and (at ?to) (not (at ?from))))
  (:action explore
    :parameters (?cell - cell ?room - room)
    :precondition (and (at ?cell) (sees ?cell ?room) (hidden ?room))
    :effect (and (explored ?room) (not (hidden ?room))))
  (:action rescue
    :parameters (?cell - cell ?room - room)
    :precondition (and (at ?cell) (victim-at ?cell) (in-room ?cell ?room) (explored ?room))
    :effect (and (saved ?cell) (not (victim-at ?cell)))))
','; time: 20
; ?####?
; .VS.V.
(define (problem rescue-fork)
  (:domain rescue)
  (:objects r1c1 r1c6 r2c1 r2c2 r2c3 r2c4 r2c5 r2c6 - cell
    down left right up - direction
    room1 room2 room3 room4 - room)
  (:init
    (adjacent down r1c1 r2c1)
    (adjacent down r1c6 r2c6)
    (adjacent left r2c2 r2c1)
    (adjacent left r2c3 r2c2)
    (adjacent left r2c4 r2c3)
    (adjacent left r2c5 r2c4)
    (adjacent left r2c6 r2c5)
    (adjacent right r2c1 r2c2)
    (adjacent right r2c2 r2c3)
    (adjacent right r2c3 r2c4)
    (adjacent right r2c4 r2c5)
    (adjacent right r2c5 r2c6)
    (adjacent up r2c1 r1c1)
    (adjacent up r2c6 r1c6)
    (at r2c3)
    (centre r1c1 room1)
    (centre r1c6 room2)
    (centre r2c2 room3)
    (centre r2c5 room4)
    (hidden room1)
    (hidden room2)
    (hidden room3)
    (hidden room4)
    (in-room r1c1 room1)
    (in-room r1c6 room2)
    (in-room r2c2 room3)
    (in-room r2c5 room4)
    (sees r1c1 room1)
    (sees r1c6 room2)
    (sees r2c1 room1)
    (sees r2c1 room3)
    (sees r2c1 room4)
    (sees r2c2 room3)
    (sees r2c2 room4)
    (sees r2c3 room3)
    (sees r2c3 room4)
    (sees r2c4 room3)
    (sees r2c4 room4)
    (sees r2c5 room3)
    (sees r2c5 room4)
    (sees r2c6 room2)
    (sees r2c6 room3)
    (sees r2c6 room4)
    (victim-at r2c2)
    (victim-at r2c5))
  (:goal (and (saved r2c2) (saved r2c5))))
','time: 20
?####?
.VS.V.
','{"name":"fork","kind":"rescue","definition":{"maze":"time: 20\n?####?\n.VS.V."},"initial":[4,12,13,14,15,18,19],"goal":[16,17],"actions":[{"name":"(explore r1c1 room1)","needs":[0,12],"adds":[8],"deletes":[12],"after_ms":0},{"name":"(explore r1c6 room2)","needs":[1,13],"adds":[9],"deletes":[13],"after_ms":0},{"name":"(explore r2c1 room1)","needs":[2,12],"adds":[8],"deletes":[12],"after_ms":0},{"name":"(explore r2c1 room3)","needs":[2,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c1 room4)","needs":[2,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c2 room3)","needs":[3,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c2 room4)","needs":[3,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c3 room3)","needs":[4,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c3 room4)","needs":[4,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c4 room3)","needs":[5,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c4 room4)","needs":[5,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c5 room3)","needs":[6,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c5 room4)","needs":[6,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(explore r2c6 room2)","needs":[7,13],"adds":[9],"deletes":[13],"after_ms":0},{"name":"(explore r2c6 room3)","needs":[7,14],"adds":[10],"deletes":[14],"after_ms":0},{"name":"(explore r2c6 room4)","needs":[7,15],"adds":[11],"deletes":[15],"after_ms":0},{"name":"(move down r1c1 r2c1)","needs":[0],"adds":[2],"deletes":[0],"input":"down"},{"name":"(move down r1c6 r2c6)","needs":[1],"adds":[7],"deletes":[1],"input":"down"},{"name":"(move left r2c2 r2c1)","needs":[3],"adds":[2],"deletes":[3],"input":"left"},{"name":"(move left r2c3 r2c2)","needs":[4],"adds":[3],"deletes":[4],"input":"left"},{"name":"(move left r2c4 r2c3)","needs":[5],"adds":[4],"deletes":[5],"input":"left"},{"name":"(move left r2c5 r2c4)","needs":[6],"adds":[5],"deletes":[6],"input":"left"},{"name":"(move left r2c6 r2c5)","needs":[7],"adds":[6],"deletes":[7],"input":"left"},{"name":"(move right r2c1 r2c2)","needs":[2],"adds":[3],"deletes":[2],"input":"right"},{"name":"(move right r2c2 r2c3)","needs":[3],"adds":[4],"deletes":[3],"input":"right"},{"name":"(move right r2c3 r2c4)","needs":[4],"adds":[5],"deletes":[4],"input":"right"},{"name":"(move right r2c4 r2c5)","needs":[5],"adds":[6],"deletes":[5],"input":"right"},{"name":"(move right r2c5 r2c6)","needs":[6],"adds":[7],"deletes":[6],"input":"right"},{"name":"(move up r2c1 r1c1)","needs":[2],"adds":[0],"deletes":[2],"input":"up"},{"name":"(move up r2c6 r1c6)","needs":[7],"adds":[1],"deletes":[7],"input":"up"},{"name":"(rescue r2c2 room3)","needs":[3,10,18],"adds":[16],"deletes":[18],"after_ms":300},{"name":"(rescue r2c5 room4)","needs":[6,11,19],"adds":[17],"deletes":[19],"after_ms":300}],"limit_ms":20000.0,"size":[2,6],"floor":[[1,1],[1,6],[2,1],[2,2],[2,3],[2,4],[2,5],[2,6]],"looks":{"0":{"look":"player","cells":[[1,1]]},"1":{"look":"player","cells":[[1,6]]},"2":{"look":"player","cells":[[2,1]]},"3":{"look":"player","cells":[[2,2]]},"4":{"look":"player","cells":[[2,3]]},"5":{"look":"player","cells":[[2,4]]},"6":{"look":"player","cells":[[2,5]]},"7":{"look":"player","cells":[[2,6]]},"12":{"look":"hidden","cells":[[1,1]]},"13":{"look":"hidden","cells":[[1,6]]},"14":{"look":"hidden","cells":[[2,2]]},"15":{"look":"hidden","cells":[[2,5]]},"16":{"look":"saved","cells":[[2,2]]},"17":{"look":"saved","cells":[[2,5]]},"18":{"look":"victim","cells":[[2,2]]},"19":{"look":"victim","cells":[[2,5]]}}}');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('participants',5);
COMMIT;
PRAGMA user_version = 1;
