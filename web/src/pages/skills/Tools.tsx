import { Await, Card } from "../../ui/parts";
import { Table } from "../../ui/Table";
import { useTools } from "../hierarchy/fields";

export function Tools() {
  return (
    <Await from={useTools()}>
      {(tools) => (
        <Card flush>
          <Table
            label="Tools"
            rows={tools}
            keyOf={(tool) => tool.name}
            empty={null}
            columns={[
              { title: "Tool", cell: (tool) => <code>{tool.name}</code> },
              { title: "What it does", kind: "main", cell: (tool) => tool.summary },
            ]}
          />
        </Card>
      )}
    </Await>
  );
}
