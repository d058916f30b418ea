# A login for an application. The Secret app-doris-user gets its password, host, port and JDBC URL.
# Create the role and the database first.
apiVersion: doris.selectdb.com/v1alpha1
kind: DorisUser
metadata:
  name: app
spec:
  clusterName: demo
  roles: [reader]
  grants:
    - privileges: [SELECT, LOAD]
      database: shop
  properties:
    max_user_connections: "20"
