-- A scripted session of the small tower experiment in tests/lab.py.
BEGIN TRANSACTION;
CREATE TABLE events (
    participant INTEGER NOT NULL REFERENCES participants ON DELETE CASCADE,
    n INTEGER NOT NULL, page INTEGER NOT NULL, received_at REAL NOT NULL, event TEXT NOT NULL,
    PRIMARY KEY (participant, n)
) WITHOUT ROWID;
INSERT INTO "events" VALUES(1,0,0,1.79907567408240795132e+09,'{"n":0,"page":0,"type":"start","date_ms":1.0}');
INSERT INTO "events" VALUES(1,1,0,1.79907567408240795132e+09,'{"n":1,"page":0,"type":"action","action":"(pick-up green left2 left3)","time_ms":100.0,"clock_ms":110.0}');
INSERT INTO "events" VALUES(1,2,0,1.79907567408240795132e+09,'{"n":2,"page":0,"type":"action","action":"(put-down green middle1 middle2)","time_ms":100.0,"clock_ms":220.0}');
INSERT INTO "events" VALUES(1,3,0,1.79907567408240795132e+09,'{"n":3,"page":0,"type":"action","action":"(pick-up red left1 left2)","time_ms":100.0,"clock_ms":330.0}');
INSERT INTO "events" VALUES(1,4,0,1.79907567408240795132e+09,'{"n":4,"page":0,"type":"action","action":"(put-down red right1 right-tip)","time_ms":100.0,"clock_ms":440.0}');
INSERT INTO "events" VALUES(1,5,0,1.79907567408240795132e+09,'{"n":5,"page":0,"type":"end","time_ms":0.0,"clock_ms":440.0,"outcome":"solved"}');
INSERT INTO "events" VALUES(1,6,1,1.79907567408240795132e+09,'{"n":6,"page":1,"type":"answers","answers":["2"]}');
INSERT INTO "events" VALUES(1,7,1,1.79907567408240795132e+09,'{"n":7,"page":1,"type":"end"}');
INSERT INTO "events" VALUES(1,8,2,1.79907567408240795132e+09,'{"n":8,"page":2,"type":"answers","answers":["By looking"]}');
INSERT INTO "events" VALUES(1,9,2,1.79907567408240795132e+09,'{"n":9,"page":2,"type":"end"}');
CREATE TABLE experiment (id TEXT NOT NULL, kind TEXT NOT NULL, title TEXT NOT NULL);
INSERT INTO "experiment" VALUES('98fe48aea0c4499cabe97c77ba001442','tower','Small <b>tower</b>');
CREATE TABLE participants (
    id INTEGER PRIMARY KEY AUTOINCREMENT, token_hash TEXT NOT NULL UNIQUE, consented_at REAL NOT NULL,
    condition TEXT NOT NULL, platform_id TEXT NOT NULL, parameters TEXT NOT NULL, completion_url TEXT NOT NULL,
    consent_text TEXT NOT NULL, pages TEXT NOT NULL
);
INSERT INTO "participants" VALUES(1,'97daac0ee9998dfcad6c9c0970da5ca411c86233a944c25b47566f6a7bc1ddd5',1.79907567408130311965e+09,'standard','','{"PROLIFIC_PID": ""}','https://app.prolific.com/submissions/complete?cc=TESTCODE','May we?','[{"type": "trial", "title": "", "text": "", "total": 1, "practice": false, "task": 1, "number": 1}, {"type": "quiz", "title": "", "text": "", "questions": [{"name": "sum", "text": "1 + 1?", "options": ["2", "3"], "correct": "2", "required": true}]}, {"type": "questions", "title": "", "text": "", "questions": [{"name": "how", "text": "How?", "options": [], "correct": null, "required": true}]}]');
CREATE TABLE progress (
    participant INTEGER PRIMARY KEY REFERENCES participants ON DELETE CASCADE,
    slot INTEGER NOT NULL, seen_at REAL NOT NULL, finished INTEGER NOT NULL, state TEXT NOT NULL
);
INSERT INTO "progress" VALUES(1,0,1.79907567408240795132e+09,1,'{"events": 10, "page": 3, "atoms": null, "clock_ms": 0, "answered": false, "attempts": 2}');
CREATE TABLE tasks (
    id INTEGER PRIMARY KEY, digest TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL, domain TEXT NOT NULL, problem TEXT NOT NULL, drawing TEXT NOT NULL, playable TEXT NOT NULL
);
INSERT INTO "tasks" VALUES(1,'fa1c2e313fdfcadc2afd7009c52b5ef3d0341ff85e40853b8ce9da7dd803f267','two','; The Tower of London. A ball is picked up from the top of a peg and put down on any peg with room.
; (next ?place) marks the lowest empty place of each peg, or the peg''s tip when it is full.
(define (domain tower)
  (:requirements :strips :typing)
  (:types ball - object place - object)
  (:predicates
    (at ?ball - ball ?place - place)
    (below ?place - place ?above - place)
    (next ?place - place)
    (holding ?ball - ball)
    (hand-empty))
  (:action pick-up
    :parameters (?ball - ball ?place - place ?above - place)
    :precondition (and (at ?ball ?place) (next ?above) (hand-empty) (below ?place ?above))
    :effect (and
      (holding ?ball)
      (next ?place)
      (not (at ?ball ?place))
      (not (next ?above))
      (not (hand-empty))))
  (:action put-down
    :parameters (?ball - ball ?place - place ?above - place)
    :precondition (and (holding ?ball) (next ?place) (below ?place ?above))
    :effect (and (at ?ball ?place) (next ?above) (hand-empty) (not (holding ?ball)) (not (next ?place)))))
','; From red green|| to |green|red, bottom ball first.
(define (problem tower-two)
  (:domain tower)
  (:objects green red - ball
    left-tip left1 left2 left3 middle-tip middle1 middle2 right-tip right1 - place)
  (:init
    (at green left2)
    (at red left1)
    (below left1 left2)
    (below left2 left3)
    (below left3 left-tip)
    (below middle1 middle2)
    (below middle2 middle-tip)
    (below right1 right-tip)
    (hand-empty)
    (next left3)
    (next middle1)
    (next right1))
  (:goal (and (at green middle1) (at red right1))))
','','{"name":"two","kind":"tower","definition":{"start":"red green||","goal":"|green|red","pegs":[3,2,1]},"initial":[1,6,12,18,20,23],"goal":[3,11],"actions":[{"name":"(pick-up green left1 left2)","needs":[0,12,17],"adds":[13,16],"deletes":[0,12,17],"input":0},{"name":"(pick-up green left2 left3)","needs":[1,12,18],"adds":[13,17],"deletes":[1,12,18],"input":0},{"name":"(pick-up green left3 left-tip)","needs":[2,12,15],"adds":[13,18],"deletes":[2,12,15],"input":0},{"name":"(pick-up green middle1 middle2)","needs":[3,12,21],"adds":[13,20],"deletes":[3,12,21],"input":1},{"name":"(pick-up green middle2 middle-tip)","needs":[4,12,19],"adds":[13,21],"deletes":[4,12,19],"input":1},{"name":"(pick-up green right1 right-tip)","needs":[5,12,22],"adds":[13,23],"deletes":[5,12,22],"input":2},{"name":"(pick-up red left1 left2)","needs":[6,12,17],"adds":[14,16],"deletes":[6,12,17],"input":0},{"name":"(pick-up red left2 left3)","needs":[7,12,18],"adds":[14,17],"deletes":[7,12,18],"input":0},{"name":"(pick-up red left3 left-tip)","needs":[8,12,15],"adds":[14,18],"deletes":[8,12,15],"input":0},{"name":"(pick-up red middle1 middle2)","needs":[9,12,21],"adds":[14,20],"deletes":[9,12,21],"input":1},{"name":"(pick-up red middle2 middle-tip)","needs":[10,12,19],"adds":[14,21],"deletes":[10,12,19],"input":1},{"name":"(pick-up red right1 right-tip)","needs":[11,12,22],"adds":[14,23],"deletes":[11,12,22],"input":2},{"name":"(put-down green left1 left2)","needs":[13,16],"adds":[0,12,17],"deletes":[13,16],"input":0},{"name":"(put-down green left2 left3)","needs":[13,17],"adds":[1,12,18],"deletes":[13,17],"input":0},{"name":"(put-down green left3 left-tip)","needs":[13,18],"adds":[2,12,15],"deletes":[13,18],"input":0},{"name":"(put-down green middle1 middle2)","needs":[13,20],"adds":[3,12,21],"deletes":[13,20],"input":1},{"name":"(put-down green middle2 middle-tip)","needs":[13,21],"adds":[4,12,19],"deletes":[13,21],"input":1},{"name":"(put-down green right1 right-tip)","needs":[13,23],"adds":[5,12,22],"deletes":[13,23],"input":2},{"name":"(put-down red left1 left2)","needs":[14,16],"adds":[6,12,17],"deletes":[14,16],"input":0},{"name":"(put-down red left2 left3)","needs":[14,17],"adds":[7,12,18],"deletes":[14,17],"input":0},{"name":"(put-down red left3 left-tip)","needs":[14,18],"adds":[8,12,15],"deletes":[14,18],"input":0},{"name":"(put-down red middle1 middle2)","needs":[14,20],"adds":[9,12,21],"deletes":[14,20],"input":1},{"name":"(put-down red middle2 middle-tip)","needs":[14,21],"adds":[10,12,19],"deletes":[14,21],"input":1},{"name":"(put-down red right1 right-tip)","needs":[14,23],"adds":[11,12,22],"deletes":[14,23],"input":2}],"give_up_ms":null,"pegs":[3,2,1],"looks":{"0":{"ball":"green","peg":0,"level":0},"1":{"ball":"green","peg":0,"level":1},"2":{"ball":"green","peg":0,"level":2},"3":{"ball":"green","peg":1,"level":0},"4":{"ball":"green","peg":1,"level":1},"5":{"ball":"green","peg":2,"level":0},"6":{"ball":"red","peg":0,"level":0},"7":{"ball":"red","peg":0,"level":1},"8":{"ball":"red","peg":0,"level":2},"9":{"ball":"red","peg":1,"level":0},"10":{"ball":"red","peg":1,"level":1},"11":{"ball":"red","peg":2,"level":0},"13":{"ball":"green","held":true},"14":{"ball":"red","held":true}}}');
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('participants',1);
COMMIT;
PRAGMA user_version = 1;
