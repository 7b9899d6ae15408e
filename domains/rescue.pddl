; Search and rescue. A room is explored from any cell that sees it, and only then can its victim be rescued.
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
