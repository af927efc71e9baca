; A weak table finds keys that have moved, and drops those that have died, though each value refers to its key.
; prints: (502 124750)
; prints: (52 12250)
; prints: (2 for-a-symbol for-an-integer missing)

(define table (make-weak-table))
(define keys (map (lambda (n) (list n)) (iota 500)))
(for-each (lambda (key) (weak-table-set! table key (vector key (car key)))) keys)
(weak-table-set! table 'symbol 'for-a-symbol)
(weak-table-set! table 42 'for-an-integer)

(define (entries) (collect-garbage) (length (weak-table->list table)))
(define (total) (fold (lambda (key sum) (+ sum (vector-ref (weak-table-ref table key #f) 1))) 0 keys))

(print (list (entries) (total)))
(set! keys (filter (lambda (key) (zero? (remainder (car key) 10))) keys))
(print (list (entries) (total)))
(set! keys '())
(print (cons (entries) (map (lambda (key) (weak-table-ref table key 'missing)) '(symbol 42 43))))
