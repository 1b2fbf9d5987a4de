-- What the script here computes, for DuckDB, which reads the text from a file.

-- readings
select name, min(value), avg(value), max(value) from readings group by all order by 1;
