; A sieve over lazy streams, whose promises are closures that overwrite their own variables.
; prints: (2 3 5 7 11 13 17 19 23 29)
; prints: 1223

(define (delay compute)
  (let ((value #f))
    (lambda ()
      (when compute (set! value (compute)) (set! compute #f))
      value)))

(define (rest stream) ((cdr stream)))
(define (from n) (cons n (delay (lambda () (from (+ n 1))))))
(define (take count stream) (if (= count 0) '() (cons (car stream) (take (- count 1) (rest stream)))))

(define (without-multiples factor stream)
  (if (zero? (remainder (car stream) factor))
      (without-multiples factor (rest stream))
      (cons (car stream) (delay (lambda () (without-multiples factor (rest stream)))))))

(define (sieve stream)
  (cons (car stream) (delay (lambda () (sieve (without-multiples (car stream) (rest stream)))))))

(define primes (sieve (from 2)))
(print (take 10 primes))
(print (car (reverse (take 200 primes))))
