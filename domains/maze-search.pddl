; The Maze Search Task. The goal is to stand on the exit, which lies under one of the hidden cells.
; No action reads (hidden ?cell) or (sees ?from ?to): they say what a person has seen after walking a path.
(define (domain maze-search)
  (:requirements :strips :typing)
  (:types cell - object direction - object)
  (:predicates
    (at ?cell - cell)
    (adjacent ?direction - direction ?from - cell ?to - cell)
    (hidden ?cell - cell)
    (sees ?from - cell ?to - cell))
  (:action move
    :parameters (?direction - direction ?from - cell ?to - cell)
    :precondition (and (at ?from) (adjacent ?direction ?from ?to))
    :effect (and (at ?to) (not (at ?from)))))
