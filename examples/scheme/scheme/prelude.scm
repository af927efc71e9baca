; The library that every program starts with.

(define (zero? n) (= n 0))
(define (cadr x) (car (cdr x)))
(define (cddr x) (cdr (cdr x)))
(define (caddr x) (car (cddr x)))

(define (repeat count action)
  (let loop ((i 0))
    (when (< i count) (action i) (loop (+ i 1)))))

; Lists

(define (fold combine result items)
  (if (null? items) result (fold combine (combine (car items) result) (cdr items))))
(define (reverse items) (fold cons '() items))
(define (append front back) (fold cons back (reverse front)))
(define (length items) (fold (lambda (item count) (+ count 1)) 0 items))
(define (for-each action items) (fold (lambda (item ignored) (action item)) #f items))
(define (map change items) (reverse (fold (lambda (item done) (cons (change item) done)) '() items)))
(define (filter keep? items)
  (reverse (fold (lambda (item kept) (if (keep? item) (cons item kept) kept)) '() items)))
(define (iota count)
  (let loop ((n count) (items '()))
    (if (<= n 0) items (loop (- n 1) (cons (- n 1) items)))))

; Vectors and strings. A string holds bytes, and a character is its code.

(define (make-vector size fill)
  (let ((result (%blank-vector size)))
    (repeat size (lambda (i) (vector-set! result i fill)))
    result))
(define (vector->list v) (map (lambda (i) (vector-ref v i)) (iota (vector-length v))))

(define (build-string size byte-at)
  (let ((result (make-string size)))
    (repeat size (lambda (i) (string-set! result i (byte-at i))))
    result))
(define (string->list s) (map (lambda (i) (string-ref s i)) (iota (string-length s))))
(define (substring s start end) (build-string (- end start) (lambda (i) (string-ref s (+ start i)))))
(define (symbol->string s) (build-string (%symbol-length s) (lambda (i) (%symbol-ref s i))))
(define (string-append a b)
  (let ((split (string-length a)))
    (build-string (+ split (string-length b))
                  (lambda (i) (if (< i split) (string-ref a i) (string-ref b (- i split)))))))
(define (number->string n)
  (let loop ((rest n) (digits ""))
    (let* ((digit (* (remainder rest 10) (if (< n 0) -1 1)))
           (digits (string-append (substring "0123456789" digit (+ digit 1)) digits)))
      (cond ((not (zero? (quotient rest 10))) (loop (quotient rest 10) digits))
            ((< n 0) (string-append "-" digits))
            (else digits)))))

(define (equal? a b)
  (cond ((eq? a b) #t)
        ((and (pair? a) (pair? b)) (and (equal? (car a) (car b)) (equal? (cdr a) (cdr b))))
        ((and (vector? a) (vector? b)) (equal? (vector->list a) (vector->list b)))
        ((and (string? a) (string? b)) (equal? (string->list a) (string->list b)))
        (else #f)))

; Weak tables, keyed by identity. An entry is an ephemeron whose value is (key . value), so the
; table keeps neither alive. A table is a pair: the entries added since it was last rebuilt, and
; a vector of buckets.

(define (make-weak-table) (cons 0 (make-vector 8 '())))
(define (%bucket-index table key) (remainder (eq-hash key) (vector-length (cdr table))))

(define (%find-entry table key)
  (let loop ((bucket (vector-ref (cdr table) (%bucket-index table key))))
    (and (pair? bucket)
         (let ((entry (ephemeron-value (car bucket))))
           (if (and entry (eq? (car entry) key)) entry (loop (cdr bucket)))))))

(define (weak-table->list table)
  (filter pair? (map ephemeron-value (fold append '() (vector->list (cdr table))))))

(define (%add-entry! table entry)
  (let ((index (%bucket-index table (car entry))))
    (vector-set! (cdr table) index
                 (cons (make-ephemeron (car entry) entry) (vector-ref (cdr table) index)))
    (set-car! table (+ (car table) 1))))

(define (%rebuild! table)
  (let ((entries (weak-table->list table)))
    (set-car! table 0)
    (set-cdr! table (make-vector (+ 8 (* 2 (length entries))) '()))
    (for-each (lambda (entry) (%add-entry! table entry)) entries)))

(define (weak-table-ref table key default)
  (let ((entry (%find-entry table key)))
    (if entry (cdr entry) default)))

(define (weak-table-set! table key value)
  (let ((entry (%find-entry table key)))
    (cond (entry (set-cdr! entry value))
          (else (when (> (car table) (vector-length (cdr table))) (%rebuild! table))
                (%add-entry! table (cons key value))))))

; Output

(define (newline) (write-byte 10))

(define (display x)
  (cond ((string? x) (repeat (string-length x) (lambda (i) (write-byte (string-ref x i)))))
        ((integer? x) (display (number->string x)))
        ((symbol? x) (display (symbol->string x)))
        ((vector? x) (display "#") (display (vector->list x)))
        ((pair? x)
         (display "(")
         (let loop ((x x))
           (display (car x))
           (cond ((pair? (cdr x)) (display " ") (loop (cdr x)))
                 ((not (null? (cdr x))) (display " . ") (display (cdr x)))))
         (display ")"))
        (else (display (cond ((null? x) "()")
                             ((eq? x #t) "#t")
                             ((not x) "#f")
                             ((procedure? x) "#<procedure>")
                             (else "#<unspecified>"))))))

(define (print x) (display x) (newline))
