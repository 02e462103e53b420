<!-- The Franka Panda and a cube on the floor, in primitive shapes. Dimensions, masses, inertias and
     limits are Franka's figures for the arm, as given in franka_description (Apache-2.0). -->
<mujoco model="panda">
  <compiler angle="radian"/>
  <option timestep="0.01" integrator="implicitfast"/>

  <default>
    <geom solimp="0.95 0.99 0.001"/>
    <default class="arm">
      <joint axis="0 0 1" armature="0.1" damping="1"/>
      <!-- A plain geom is only drawn. Solid ones meet the floor and the cube. -->
      <geom type="capsule" contype="0" conaffinity="0" rgba="0.92 0.92 0.92 1"/>
      <default class="solid">
        <geom contype="1"/>
        <default class="finger">
          <joint type="slide" axis="0 1 0" range="0 0.04" armature="0.3" damping="10"/>
          <geom type="box" size="0.01 0.006 0.027" pos="0 0.006 0.027" friction="1.5" rgba="0.2 0.2 0.2 1"/>
        </default>
      </default>
    </default>
  </default>

  <asset>
    <texture name="tiles" type="2d" builtin="checker" width="64" height="64" rgb1="0.36 0.4 0.38"
             rgb2="0.46 0.5 0.48"/>
    <material name="tiles" texture="tiles" texuniform="true" texrepeat="2 2"/>
  </asset>

  <worldbody>
    <light directional="true" pos="0 0 4" dir="0.2 0.3 -1"/>
    <geom name="floor" type="plane" size="0 0 0.1" friction="0.5" material="tiles"/>

    <body name="link0" childclass="arm">
      <geom type="cylinder" size="0.08 0.07" pos="0 0 0.07"/>
      <body name="link1" pos="0 0 0.333" quat="1 0 0 0" gravcomp="1">
        <inertial mass="4.9707" pos="0.003875 0.002081 -0.04762"
                  fullinertia="0.70337 0.70661 0.009117 -0.000139 0.006772 0.019169"/>
        <joint name="joint1" range="-2.8973 2.8973"/>
        <geom size="0.06" fromto="0 0 -0.19 0 0 0"/>
        <body name="link2" pos="0 0 0" quat="1 -1 0 0" gravcomp="1">
          <inertial mass="0.6469" pos="-0.003141 -0.02872 0.003495"
                    fullinertia="0.007962 0.02811 0.025995 -0.003925 0.010254 0.000704"/>
          <joint name="joint2" range="-1.7628 1.7628"/>
          <geom size="0.06" fromto="0 0 -0.06 0 0 0.06"/>
          <geom size="0.055" fromto="0 0 0 0 -0.19 0"/>
          <body name="link3" pos="0 -0.316 0" quat="1 1 0 0" gravcomp="1">
            <inertial mass="3.2286" pos="0.027518 0.039252 -0.066502"
                      fullinertia="0.037242 0.036155 0.01083 -0.004761 -0.011396 -0.012805"/>
            <joint name="joint3" range="-2.8973 2.8973"/>
            <geom size="0.055" fromto="0 0 -0.12 0.0825 0 0"/>
            <body name="link4" pos="0.0825 0 0" quat="1 1 0 0" gravcomp="1">
              <inertial mass="3.5879" pos="-0.05317 0.104419 0.027454"
                        fullinertia="0.025853 0.019552 0.028323 0.007796 -0.001332 0.008641"/>
              <joint name="joint4" range="-3.0718 -0.0698"/>
              <geom size="0.055" fromto="0 0 -0.055 0 0 0.055"/>
              <geom size="0.052" fromto="0 0 0 -0.0825 0.12 0"/>
              <body name="link5" pos="-0.0825 0.384 0" quat="1 -1 0 0" gravcomp="1">
                <inertial mass="1.2259" pos="-0.011953 0.041065 -0.038437"
                          fullinertia="0.035549 0.029474 0.008627 -0.002117 -0.004037 0.000229"/>
                <joint name="joint5" range="-2.8973 2.8973"/>
                <geom size="0.045" fromto="0 0 -0.26 0 0.05 0"/>
                <body name="link6" pos="0 0 0" quat="1 1 0 0" gravcomp="1">
                  <inertial mass="1.6666" pos="0.060149 -0.014117 -0.010517"
                            fullinertia="0.001964 0.004354 0.005433 0.000109 -0.001158 0.000341"/>
                  <joint name="joint6" range="-0.0175 3.7525"/>
                  <geom size="0.045" fromto="0 0 0 0.088 0 0"/>
                  <body name="link7" pos="0.088 0 0" quat="1 1 0 0" gravcomp="1">
                    <inertial mass="0.7355" pos="0.010517 -0.004252 0.061597"
                              fullinertia="0.012516 0.010027 0.004815 -0.000428 -0.001196 -0.000741"/>
                    <joint name="joint7" range="-2.8973 2.8973"/>
                    <geom size="0.042" fromto="0 0 -0.01 0 0 0.075"/>
                    <body name="hand" pos="0 0 0.107" quat="0.9238795 0 0 -0.3826834" gravcomp="1">
                      <inertial mass="0.73" pos="-0.01 0 0.03" diaginertia="0.001 0.0025 0.0017"/>
                      <geom name="hand" class="solid" size="0.03" fromto="0 -0.072 0.033 0 0.072 0.033"/>
                      <site name="gripper" pos="0 0 0.1034"/>
                      <body name="left_finger" pos="0 0 0.0584" gravcomp="1">
                        <inertial mass="0.015" pos="0 0 0" diaginertia="2.375e-6 2.375e-6 7.5e-7"/>
                        <joint name="finger_joint1" class="finger"/>
                        <geom name="left_finger" class="finger"/>
                      </body>
                      <body name="right_finger" pos="0 0 0.0584" quat="0 0 0 1" gravcomp="1">
                        <inertial mass="0.015" pos="0 0 0" diaginertia="2.375e-6 2.375e-6 7.5e-7"/>
                        <joint name="finger_joint2" class="finger"/>
                        <geom name="right_finger" class="finger"/>
                      </body>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>

    <body name="cube" pos="0.5 0 0.02">
      <freejoint name="cube"/>
      <geom name="cube" type="box" size="0.02 0.02 0.02" friction="0.5" rgba="0.85 0.25 0.15 1"/>
    </body>
    <body name="goal" mocap="true" pos="0.5 0 0">
      <geom size="0.05" contype="0" conaffinity="0" rgba="0.2 0.9 0.3 0.3"/>
    </body>
  </worldbody>

  <equality>
    <joint joint1="finger_joint1" joint2="finger_joint2" solimp="0.95 0.99 0.001"/>
  </equality>

  <actuator>
    <position name="joint1" joint="joint1" kp="1000" kv="60" forcerange="-87 87"/>
    <position name="joint2" joint="joint2" kp="1000" kv="60" forcerange="-87 87"/>
    <position name="joint3" joint="joint3" kp="1000" kv="60" forcerange="-87 87"/>
    <position name="joint4" joint="joint4" kp="1000" kv="60" forcerange="-87 87"/>
    <position name="joint5" joint="joint5" kp="200" kv="10" forcerange="-12 12"/>
    <position name="joint6" joint="joint6" kp="200" kv="10" forcerange="-12 12"/>
    <position name="joint7" joint="joint7" kp="200" kv="10" forcerange="-12 12"/>
    <position name="fingers" joint="finger_joint1" kp="1000" kv="20" forcerange="-70 70"/>
  </actuator>

  <keyframe>
    <key name="ready" qpos="0 0 0 -2.3 0 2.3 0.785  0.04 0.04  0.5 0 0.02  1 0 0 0"
         ctrl="0 0 0 -2.3 0 2.3 0.785  0.04"/>
  </keyframe>
</mujoco>
