; Ten million calls in constant stack, between procedures of different arities, with a list held throughout.
; prints: (done (0 1 2))

(define (ping n held) (if (= n 0) (list 'done held) (pong n held 1 2 3)))
(define (pong n held a b c)
  (when (zero? (remainder n 1000000)) (collect-garbage))
  (ping (- n 1) held))

(print (ping 5000000 (iota 3)))
