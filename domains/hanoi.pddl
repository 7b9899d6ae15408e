; The Tower of Hanoi. The top disc of a peg goes to an empty peg, or onto a larger disc.
; Each peg has a base, which counts as a disc that is larger than all others and never moves.
(define (domain hanoi)
  (:requirements :strips :typing)
  (:types disc - object peg - object)
  (:predicates
    (at ?disc - disc ?peg - peg)
    (on ?disc - disc ?under - disc)
    (top ?disc - disc ?peg - peg)
    (smaller ?disc - disc ?under - disc)
    (holding ?disc - disc)
    (hand-empty))
  (:action pick-up
    :parameters (?disc - disc ?peg - peg ?under - disc)
    :precondition (and (at ?disc ?peg) (on ?disc ?under) (top ?disc ?peg) (hand-empty))
    :effect (and
      (holding ?disc)
      (top ?under ?peg)
      (not (at ?disc ?peg))
      (not (on ?disc ?under))
      (not (top ?disc ?peg))
      (not (hand-empty))))
  (:action put-down
    :parameters (?disc - disc ?peg - peg ?under - disc)
    :precondition (and (holding ?disc) (top ?under ?peg) (smaller ?disc ?under))
    :effect (and
      (at ?disc ?peg)
      (on ?disc ?under)
      (top ?disc ?peg)
      (hand-empty)
      (not (holding ?disc))
      (not (top ?under ?peg)))))
