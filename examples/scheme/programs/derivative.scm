; Differentiates x to the sixth power six times, with no simplifying, and evaluates each at x = 2.
; prints: (+ (* 1 x) (* x 1))
; prints: (64 192 480 960 1440 1440 720)

(define (derive term)
  (cond ((eq? term 'x) 1)
        ((integer? term) 0)
        ((eq? (car term) '+) (cons '+ (map derive (cdr term))))
        (else (list '+ (list '* (derive (cadr term)) (caddr term))
                       (list '* (cadr term) (derive (caddr term)))))))

(define (evaluate term x)
  (cond ((eq? term 'x) x)
        ((integer? term) term)
        (else ((if (eq? (car term) '+) + *) (evaluate (cadr term) x) (evaluate (caddr term) x)))))

(print (derive '(* x x)))
(print (let loop ((term '(* (* x (* x x)) (* x (* x x)))) (order 0))
         (cons (evaluate term 2) (if (= order 6) '() (loop (derive term) (+ order 1))))))
