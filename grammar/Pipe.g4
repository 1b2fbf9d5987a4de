// The syntax of Pipe.
//
// The parser reads the lexer's tokens after compiler/syntax/Layout.cpp has settled what needs the surrounding brackets
// or unbounded lookahead. No rule here is left-recursive or looks more than two tokens ahead, so parsing is linear and
// does not wait for ANTLR's prediction caches to warm up.
grammar Pipe;

// Only the layout pass makes these. It also turns a keyword that names a field into a NAME.
tokens {
  RECORD_OPEN,      // The `{` of `{ name :` and of `{ ...`.
  PARAMETERS_OPEN,  // The `(` of `( ... ) =>`.
  PARAMETER_NAME,   // The name of `name =>`.
  BARE_OPERATOR,    // A binary operator with no operand on either side.
  PARAM,            // The `param` of `param name`, at the start of a statement.
  EXTERN,           // Likewise, that of `extern "file"`.
  EXPORT,           // Likewise, that of `export fn` and `export name`.
  KERNEL            // The `kernel` of `"file" kernel name`.
}

// Statements. A NEWLINE gets this far only where it ends one.

script     : statements EOF ;
block      : '{' statements '}' ;
statements : items+=statement? ((NEWLINE | ';') items+=statement?)* ;

statement
  : 'input' NAME ':' type ('=' expression)?                            # InputStatement
  | 'output' NAME (':' type)? '=' expression                           # OutputStatement
  | ('let' | 'var') pattern (':' type)? '=' expression                 # LetStatement
  | exported? 'fn' NAME '(' parameters? ')' ('->' type)? functionBody  # FunctionStatement
  | EXTERN file=TEXT symbol=TEXT? (externFunction | externKernel)      # ExternStatement
  | 'type' NAME '=' type                                               # TypeStatement
  | PARAM NAME (':' paramRest | '=' expression)                        # ParamStatement
  | 'import' TEXT                                                      # ImportStatement
  | 'for' pattern 'in' expression block                                # ForStatement
  | 'while' expression block                                           # WhileStatement
  | 'break'                                                            # BreakStatement
  | left=expression (op=('=' | UPDATE) right=expression)?              # ExpressionStatement
  ;

paramRest    : 'type' '=' type | type '=' expression ;
functionBody : '=' expression | block ;
parameter    : pattern (':' type)? ;
pattern      : NAME | '(' patterns ')' ;

exported        : EXPORT (NAME ('(' expression ')')?)? ;
externFunction  : 'fn' NAME '(' externParameters? ')' '->' type functionBody? ;
externKernel    : KERNEL NAME '(' kernelParameters? ')' RECORD_OPEN fields '}' ('=' expression)? ;
externParameter : NAME ':' type ;
kernelParameter : 'output'? externParameter ('=' expression)? ;

type
  : NAME                            # NamedType
  | '[' type (';' expression)? ']'  # ArrayType
  | '(' types ')'                   # TupleType
  | RECORD_OPEN fieldTypes '}'      # RecordType
  ;

fieldType : NAME ':' type ('=' expression)? ;

// Expressions, loosest first.

expression  : pipeline | lambda | BARE_OPERATOR ;
lambda      : (PARAMETER_NAME | PARAMETERS_OPEN parameters? ')') '=>' expression ;
pipeline    : disjunction ('|>' stages+=stage)* ;
stage       : (NAME | '(' expression ')') arguments? ;
disjunction : conjunction ('or' conjunction)* ;
conjunction : negation ('and' negation)* ;
negation    : 'not' negation | comparison ;
comparison  : bitOr (op=('==' | '!=' | '<' | '<=' | '>' | '>=') bitOr)? ;
bitOr       : bitXor ('|' bitXor)* ;
bitXor      : bitAnd ('^' bitAnd)* ;
bitAnd      : shift ('&' shift)* ;
shift       : sum (('<<' | '>>') sum)* ;
sum         : product (('+' | '-') product)* ;
product     : unary (('*' | '/' | '//' | '%') unary)* ;
unary       : ('-' | '~') unary | power ;
power       : postfix ('**' unary)? ;
postfix     : primary suffixes+=suffix* ;

suffix
  : arguments              # CallSuffix
  | '[' subscripts ']'     # IndexSuffix
  | ('.' NAME | POSITION)  # FieldSuffix
  ;

subscript : expression slice? | slice ;
slice     : ':' end=expression? (':' step=expression?)? ;
arguments : '(' expressions? ')' ;

primary
  : (NAME | INTEGER | FLOAT | CHARACTER | TEXT | 'true' | 'false')  # AtomPrimary
  | '(' expressions ')'                                             # TuplePrimary
  | '[' expressions? ']'                                            # ArrayPrimary
  | RECORD_OPEN fields '}'                                          # RecordPrimary
  | block                                                           # BlockPrimary
  | 'if' arms ('else' block)?                                       # IfPrimary
  ;

field : (NAME ':' | '...') expression ;
arm   : expression block ;

// Lists. Each is a rule of its own so that a mistake after a separator is blamed on the token that follows it.

parameters  : items+=parameter (',' items+=parameter)* ','? ;
patterns    : items+=pattern (',' items+=pattern)* ','? ;
types       : items+=type (',' items+=type)* ','? ;
fieldTypes  : items+=fieldType (',' items+=fieldType)* ','? ;
expressions : items+=expression (',' items+=expression)* ','? ;
fields      : items+=field (',' items+=field)* ','? ;
subscripts  : items+=subscript (',' items+=subscript)* ;
arms        : items+=arm ('else' 'if' items+=arm)* ;

externParameters : items+=externParameter (',' items+=externParameter)* ','? ;
kernelParameters : items+=kernelParameter (',' items+=kernelParameter)* ','? ;

// Tokens. The lexer sees bytes, not characters, so that its positions are offsets into the source.

AND    : 'and' ;
BREAK  : 'break' ;
ELSE   : 'else' ;
FALSE  : 'false' ;
FN     : 'fn' ;
FOR    : 'for' ;
IF     : 'if' ;
IMPORT : 'import' ;
IN     : 'in' ;
INPUT  : 'input' ;
LET    : 'let' ;
NOT    : 'not' ;
OR     : 'or' ;
OUTPUT : 'output' ;
TRUE   : 'true' ;
TYPE   : 'type' ;
VAR    : 'var' ;
WHILE  : 'while' ;

PAREN_OPEN   : '(' ;
PAREN_CLOSE  : ')' ;
SQUARE_OPEN  : '[' ;
SQUARE_CLOSE : ']' ;
BRACE_OPEN   : '{' ;
BRACE_CLOSE  : '}' ;

COMMA     : ',' ;
COLON     : ':' ;
SEMICOLON : ';' ;
DOT       : '.' ;
ELLIPSIS  : '...' ;
ASSIGN    : '=' ;
MAPS_TO   : '=>' ;
RETURNS   : '->' ;
PIPE      : '|>' ;

EQ        : '==' ;
NE        : '!=' ;
LT        : '<' ;
LE        : '<=' ;
GT        : '>' ;
GE        : '>=' ;
BAR       : '|' ;
CARET     : '^' ;
AMPERSAND : '&' ;
TILDE     : '~' ;
SHL       : '<<' ;
SHR       : '>>' ;
PLUS      : '+' ;
MINUS     : '-' ;
STAR      : '*' ;
SLASH     : '/' ;
FLOOR_DIV : '//' ;
PERCENT   : '%' ;
POW       : '**' ;

UPDATE : ([|^&+\-*/%] | '<<' | '>>' | '//' | '**') '=' ;

NAME      : [a-zA-Z_] [a-zA-Z_0-9]* ;
INTEGER   : DIGITS | '0' [xX] HEX_DIGIT ('_'? HEX_DIGIT)* ;
FLOAT     : DIGITS ('.' DIGITS EXPONENT? | EXPONENT) ;
POSITION  : '.' [0-9]+ ;  // One token, so that `t.0.1` holds no FLOAT.
CHARACTER : '\'' (~['\\\r\n] | ESCAPE)* '\'' ;
TEXT      : '"' (~["\\\r\n] | ESCAPE)* '"' ;

NEWLINE : '\n' ;
SPACE   : [ \t\r]+ -> skip ;
COMMENT : '#' ~'\n'* -> skip ;

// Every input is some token, so that each mistake has a message of ours.
BAD_NUMBER : [0-9]+ '.'? [a-zA-Z_0-9]* ;
OPEN_QUOTE : ['"] ;
STRAY      : . ;

fragment DIGITS    : [0-9] ('_'? [0-9])* ;
fragment HEX_DIGIT : [0-9a-fA-F] ;
fragment EXPONENT  : [eE] [+\-]? DIGITS ;
fragment ESCAPE    : '\\' ~[\r\n] ;
