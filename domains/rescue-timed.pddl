; Search and rescue for an agent that knows where the victims are. Each action is one step of time.
; A rescue goes once round the ring of stages. Exploring is left out: it takes no time, and entering a room shows it.
(define (domain rescue-timed)
  (:requirements :strips :typing)
  (:types cell - object direction - object stage - object count - object)
  (:predicates
    (at ?cell - cell)
    (adjacent ?direction - direction ?from - cell ?to - cell)
    (victim-at ?cell - cell)
    (in-stage ?stage - stage)
    (idle ?stage - stage)
    (busy ?stage - stage)
    (follows ?stage - stage ?later - stage)
    (total ?count - count)
    (one-more ?count - count ?more - count))
  (:action move
    :parameters (?direction - direction ?from - cell ?to - cell ?stage - stage)
    :precondition (and (at ?from) (adjacent ?direction ?from ?to) (in-stage ?stage) (idle ?stage))
    :effect (and (at ?to) (not (at ?from))))
  (:action rescue
    :parameters (?cell - cell ?stage - stage ?later - stage ?count - count ?more - count)
    :precondition (and
      (at ?cell)
      (victim-at ?cell)
      (in-stage ?stage)
      (idle ?stage)
      (follows ?stage ?later)
      (total ?count)
      (one-more ?count ?more))
    :effect (and
      (in-stage ?later)
      (total ?more)
      (not (victim-at ?cell))
      (not (in-stage ?stage))
      (not (total ?count))))
  (:action lift
    :parameters (?stage - stage ?later - stage)
    :precondition (and (in-stage ?stage) (busy ?stage) (follows ?stage ?later))
    :effect (and (in-stage ?later) (not (in-stage ?stage)))))
