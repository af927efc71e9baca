; Takeuchi's function three ways: on integers, on lists, and with a closure for every return.
; prints: (7 7 7)

(define (tak x y z)
  (if (< y x) (tak (tak (- x 1) y z) (tak (- y 1) z x) (tak (- z 1) x y)) z))

(define (shorter? a b) (and (pair? b) (or (null? a) (shorter? (cdr a) (cdr b)))))
(define (list-tak x y z)
  (if (shorter? y x)
      (list-tak (list-tak (cdr x) y z) (list-tak (cdr y) z x) (list-tak (cdr z) x y))
      z))

(define (cps-tak x y z return)
  (if (< y x)
      (cps-tak (- x 1) y z
               (lambda (a)
                 (cps-tak (- y 1) z x
                          (lambda (b) (cps-tak (- z 1) x y (lambda (c) (cps-tak a b c return)))))))
      (return z)))

(print (list (tak 18 12 6)
             (length (list-tak (iota 18) (iota 12) (iota 6)))
             (cps-tak 18 12 6 (lambda (result) result))))
