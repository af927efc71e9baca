; Arithmetic with nothing but closures, and Knuth's man-or-boy test.
; prints: (81 720)
; prints: -67

(define (numeral n) (lambda (f) (lambda (x) (if (= n 0) x (f (((numeral (- n 1)) f) x))))))
(define (value n) ((n (lambda (x) (+ x 1))) 0))
(define (times m n) (lambda (f) (m (n f))))
(define (power m n) (n m))
(define (fix f) ((lambda (x) (x x)) (lambda (x) (f (lambda (n) ((x x) n))))))
(define factorial
  (fix (lambda (again) (lambda (n) (if (= n 0) (numeral 1) (times (numeral n) (again (- n 1))))))))
(print (list (value (power (numeral 3) (numeral 4))) (value (factorial 6))))

(define (a k x1 x2 x3 x4 x5)
  (define (b) (set! k (- k 1)) (a k b x1 x2 x3 x4))
  (if (<= k 0) (+ (x4) (x5)) (b)))
(define (constant n) (lambda () n))
(print (a 10 (constant 1) (constant -1) (constant -1) (constant 1) (constant 0)))
