; The Tower of Hanoi. The top disc of a peg goes to an empty peg, or onto a larger disc.
; Each peg has a base, which counts as a disc that is larger than all others and never moves.
(define (domain hanoi-moves)
  (:requirements :strips :typing)
  (:types disc - object peg - object)
  (:predicates
    (at ?disc - disc ?peg - peg)
    (on ?disc - disc ?under - disc)
    (top ?disc - disc ?peg - peg)
    (smaller ?disc - disc ?under - disc)
    (other-peg ?from - peg ?to - peg))
  (:action move
    :parameters (?disc - disc ?from - peg ?to - peg ?under - disc ?onto - disc)
    :precondition (and
      (at ?disc ?from)
      (on ?disc ?under)
      (top ?disc ?from)
      (top ?onto ?to)
      (smaller ?disc ?onto)
      (other-peg ?from ?to))
    :effect (and
      (at ?disc ?to)
      (on ?disc ?onto)
      (top ?disc ?to)
      (top ?under ?from)
      (not (at ?disc ?from))
      (not (on ?disc ?under))
      (not (top ?disc ?from))
      (not (top ?onto ?to)))))
