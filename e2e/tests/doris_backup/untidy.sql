SET GLOBAL enable_unicode_name_support = true;
SET GLOBAL query_timeout = 777;
CREATE DATABASE crm;
CREATE DATABASE `销售`;
CREATE TABLE `销售`.`订单` (id INT) DISTRIBUTED BY HASH(id) BUCKETS 1 PROPERTIES ('replication_num' = '1');
CREATE TABLE web.visits (day DATE, web_id INT, channel VARCHAR(8)) DUPLICATE KEY(day)
  PARTITION BY RANGE(day) () DISTRIBUTED BY HASH(web_id) BUCKETS 1
  PROPERTIES ('replication_num' = '1', 'dynamic_partition.enable' = 'true', 'dynamic_partition.time_unit' = 'MONTH',
    'dynamic_partition.start' = '-2', 'dynamic_partition.end' = '1', 'dynamic_partition.prefix' = 'p');
CREATE TABLE web.eastern (id INT) DISTRIBUTED BY HASH(id) BUCKETS 1
  PROPERTIES ('replication_allocation' = 'tag.location.east: 1');
CREATE TABLE crm.people (id INT, name VARCHAR(20) COMMENT 'who') DISTRIBUTED BY HASH(id) BUCKETS 2
  PROPERTIES ('replication_num' = '1', 'colocate_with' = 'by_person');
CREATE TABLE crm.calls (id INT) DISTRIBUTED BY HASH(id) BUCKETS 2
  PROPERTIES ('replication_num' = '1', 'colocate_with' = 'by_person');
CREATE TABLE crm.staged (id INT) PARTITION BY RANGE(id) (PARTITION low VALUES LESS THAN ('10'))
  DISTRIBUTED BY HASH(id) BUCKETS 1 PROPERTIES ('replication_num' = '1');
ALTER TABLE crm.staged ADD TEMPORARY PARTITION pending VALUES LESS THAN ('10');
CREATE RESOURCE far PROPERTIES ('type' = 's3', 's3.endpoint' = '{endpoint}', 's3.region' = 'us-east-1',
  's3.bucket' = 'backups', 's3.root.path' = 'far', 's3_validity_check' = 'false', 'use_path_style' = 'true', {keys});
CREATE STORAGE POLICY cool PROPERTIES ('storage_resource' = 'far', 'cooldown_ttl' = '100d');
CREATE TABLE crm.cooled (id INT) DISTRIBUTED BY HASH(id) BUCKETS 1
  PROPERTIES ('replication_num' = '1', 'storage_policy' = 'cool');
CREATE VIEW web.by_web AS SELECT web_id FROM web.visits WHERE channel = 'web';
CREATE VIEW crm.visitors AS SELECT p.name, v.web_id FROM crm.people p JOIN web.by_web v ON p.id = v.web_id;
CREATE MATERIALIZED VIEW web.totals BUILD DEFERRED REFRESH COMPLETE ON MANUAL
  DISTRIBUTED BY RANDOM BUCKETS 1 PROPERTIES ('replication_num' = '1')
  AS SELECT count(web_id) AS n FROM web.visits;
CREATE ROLE analyst;
GRANT SELECT_PRIV ON web.* TO ROLE 'analyst';
CREATE USER app IDENTIFIED BY 'made-up' DEFAULT ROLE 'analyst';
GRANT LOAD_PRIV ON crm.people TO app;
