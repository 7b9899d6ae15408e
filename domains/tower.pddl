; The Tower of London. A ball is picked up from the top of a peg and put down on any peg with room.
; (next ?place) marks the lowest empty place of each peg, or the peg's tip when it is full.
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
