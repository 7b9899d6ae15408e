; A worker walks the aisles with a cart, and takes items from the shelves.
(define (domain warehouse)
  (:requirements :strips :typing)
  (:types place item)
  (:predicates
    (worker-at ?place - place)
    (next-to ?from - place ?to - place)
    (kept-at ?item - item ?place - place)
    (on-shelf ?item - item)
    (in-cart ?item - item))
  (:action walk
    :parameters (?from - place ?to - place)
    :precondition (and (worker-at ?from) (next-to ?from ?to))
    :effect (and (not (worker-at ?from)) (worker-at ?to)))
  (:action take
    :parameters (?item - item ?place - place)
    :precondition (and (worker-at ?place) (kept-at ?item ?place) (on-shelf ?item))
    :effect (and (not (on-shelf ?item)) (in-cart ?item)))
  (:action put-back
    :parameters (?item - item ?place - place)
    :precondition (and (worker-at ?place) (kept-at ?item ?place) (in-cart ?item))
    :effect (and (not (in-cart ?item)) (on-shelf ?item))))
