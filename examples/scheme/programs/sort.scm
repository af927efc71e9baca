; Merge-sorts a permutation of 0 to 2002, which is prime, and so must get them back in order.
; prints: #t
; prints: (2002 2001 2000)

(define (merge before? a b)
  (cond ((null? a) b)
        ((null? b) a)
        ((before? (car b) (car a)) (cons (car b) (merge before? a (cdr b))))
        (else (cons (car a) (merge before? (cdr a) b)))))

(define (sort before? items)
  (if (or (null? items) (null? (cdr items)))
      items
      (let split ((items items) (a '()) (b '()))
        (if (null? items)
            (merge before? (sort before? a) (sort before? b))
            (split (cdr items) (cons (car items) b) a)))))

(define shuffled (map (lambda (n) (remainder (* n 1234) 2003)) (iota 2003)))
(print (equal? (sort < shuffled) (iota 2003)))
(let ((down (sort > shuffled)))
  (print (list (car down) (cadr down) (caddr down))))
